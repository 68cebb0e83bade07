use super::*;

#[test]
fn a_recycled_buffer_is_zeroed_on_request() {
    // No other test uses the large size, so the block cannot go to one of them.
    for length in [300, 3_000_017] {
        let mut first = Buffer::zeroed(length, 2).unwrap();
        let address = first.as_ptr();
        first.bytes_mut().fill(7);
        drop(first);
        let second = Buffer::zeroed(length - 5, 2).unwrap();
        assert_eq!(second.as_ptr(), address);
        assert_eq!(second.bytes(), vec![0; 2 * (length - 5)]);
    }
}

#[test]
fn a_recent_buffer_serves_only_what_it_fits() {
    for (length, element_size) in [(70, 4), (120, 4), (60, 8), (250, 2), (0, 1), (0, 8)] {
        let buffer = Buffer::for_overwrite(length, element_size).unwrap();
        let Memory::Heap(Some(block)) = &buffer.0.memory else { panic!("it is on the heap") };
        assert!(block.capacity >= length * element_size);
        assert_eq!((buffer.len(), block.element_size()), (length, element_size));
    }
}

#[test]
fn a_buffer_becomes_a_vec_in_place() {
    for length in [0, 1, 1000, 1 << 19] {
        let mut buffer = Buffer::for_overwrite(length, 4).unwrap();
        let address = buffer.as_ptr();
        assert_eq!(address.addr() % 64, 0);
        buffer.bytes_mut().fill(1);
        // SAFETY: all bits are a valid `u32`.
        let (mut vec, offset) = unsafe { buffer.into_vec::<u32>() };
        assert_eq!(vec[offset..].as_mut_ptr().cast(), address);
        assert_eq!(vec, [vec![0; offset], vec![0x0101_0101; length]].concat());
    }
}

#[test]
fn impossible_sizes_are_errors() {
    let message = |length| Buffer::zeroed(length, 8).unwrap_err().to_string();
    assert_eq!(message(1 << 62), "cannot allocate 36893488147419103232 bytes: the limit is 1099511627776");
    assert_eq!(message(usize::MAX), "cannot allocate a buffer whose size overflows");
}
