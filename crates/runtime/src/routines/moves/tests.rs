//! Every way of writing a row, on every instruction set of this processor.

use super::*;

/// Lengths around every change of method, each with the job sizes that pick one.
fn cases() -> impl Iterator<Item = (Cpu, usize, usize)> {
    let lengths = (0..200).chain([255, 256, 257, 511, 512, 577, 2047, 2048, 2111]);
    let jobs = lengths.flat_map(|length| [0, 1 << 20, usize::MAX].map(|total| (length, total)));
    jobs.flat_map(|(length, total)| Cpu::available().into_iter().map(move |cpu| (cpu, length, total)))
}

#[test]
fn tiles_are_copied_exactly_at_every_length_and_alignment() {
    let source: Vec<u8> = (0..7000).map(|byte| (byte % 251) as u8 + 1).collect();
    for (cpu, length, total) in cases() {
        let (start, stride) = (length * 7 % 64, length + 21);
        let (mut strip, mut tile, mut expected) = (vec![0; 7000], vec![0; 7000], vec![0; 7000]);
        // SAFETY: all rows lie within the vectors, and only this thread reads the targets.
        unsafe {
            (moves(cpu).copy_strip)(source[4400..].as_ptr(), strip[start..].as_mut_ptr(), length, total);
            let (from, to) = (source.as_ptr().add(4400), tile[start..].as_mut_ptr());
            (moves(cpu).copy_tile)(from, to, length, total, 3, stride as isize, -2199);
        }
        for row in 0..3 {
            expected[start + row * stride..][..length]
                .copy_from_slice(&source[4400 - row * 2199..][..length]);
            assert!(row > 0 || strip == expected, "a strip of {length} on {cpu:?}");
        }
        assert!(tile == expected, "rows of {length} on {cpu:?}");
    }
}

#[test]
fn a_strip_may_overlap_its_source() {
    for (cpu, length, total) in cases() {
        for (from, to) in [(0, 5), (70, 1), (9, 9)] {
            let mut bytes: Vec<u8> = (0..2200).map(|byte| (byte % 251) as u8).collect();
            let (mut expected, start) = (bytes.clone(), bytes.as_mut_ptr());
            expected.copy_within(from..from + length, to);
            // SAFETY: both strips lie within the vector.
            unsafe { (moves(cpu).copy_strip)(start.add(from), start.add(to), length, total) };
            assert!(bytes == expected, "{length} bytes from {from} to {to} on {cpu:?}");
        }
    }
}

#[test]
fn tiles_are_filled_exactly_at_every_length_and_alignment() {
    for (cpu, length, total) in cases() {
        let (count, start) = (length / 2, length * 7 % 32);
        let (mut tile, mut expected) = (vec![0_u16; 3300], vec![0; 3300]);
        let (to, stride) = (tile[start..].as_mut_ptr().cast(), count + 5);
        // SAFETY: all rows lie within the vector, and only this thread reads it.
        unsafe {
            (moves(cpu).fill_tile)(0x0102_0102_0102_0102, to, 2 * count, total, 3, 2 * stride as isize)
        };
        (0..3).for_each(|row| expected[start + row * stride..][..count].fill(0x0102));
        assert!(tile == expected, "rows of {count} on {cpu:?}");
    }
}

#[test]
fn rows_are_reversed_at_every_element_size_even_in_place() {
    for (cpu, length, total) in cases() {
        for (reverse, size) in moves(cpu).reverse_tile.into_iter().zip([1, 2, 4, 8]) {
            let (length, start) = (length / size * size, length * 3 % 64 / size * size);
            for from in [4400, start] {
                let mut words: Vec<u64> =
                    (1..1200_u64).map(|word| word.wrapping_mul(0x9E37_79B9_7F4A_7C15)).collect();
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
                let mut expected = bytes.to_vec();
                for row in [0, 2120] {
                    let elements = bytes[from + row..][..length].chunks(size).rev().flatten();
                    expected[start + row..].iter_mut().zip(elements).for_each(|(slot, &byte)| *slot = byte);
                }
                let first = bytes.as_mut_ptr();
                // SAFETY: all rows are aligned and lie within the vector, and only this thread reads it.
                unsafe { reverse(first.add(from), first.add(start), length, total, 2, 2120, 2120) };
                assert!(bytes == expected, "{length} bytes in elements of {size} on {cpu:?}");
            }
        }
    }
}
