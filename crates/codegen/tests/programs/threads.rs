use std::thread;

use crate::{GATHER, compile_text, gather};

#[test]
fn eight_callers_share_one_kernel_and_each_sees_its_own_lowest_fault() {
    let code = compile_text(GATHER);
    let caller = |threads: usize| {
        let mut table: Vec<i64> = (0..100).map(|row| row * 3 + threads as i64).collect();
        for round in 0..60 {
            let mut indices: Vec<i64> = (0..round * 17).map(|position| position * 7 % 100).collect();
            let expected: Vec<i64> = indices.iter().map(|&index| table[index as usize]).collect();
            assert_eq!(gather(&code, &mut table, &mut indices, threads).unwrap(), expected);
            // Later shares meet their faults first.
            (round * 8..round * 17).for_each(|position| indices[position as usize] = -position);
            let message = gather(&code, &mut table, &mut indices, threads).err().map(|error| error.message);
            let lowest = format!("index {} is out of range for dimension 0 of extent 100", -round * 8);
            assert_eq!(message, (round > 0).then_some(lowest));
        }
    };
    thread::scope(|scope| (0..8).for_each(|threads| _ = scope.spawn(move || caller(threads))));
}
