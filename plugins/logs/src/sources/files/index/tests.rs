use super::{FileIndex, Gain};
use crate::sources::scan::Block;

fn read(start: u64, end: u64) -> Block {
    Block { start, end, services: Some(Vec::new()), ..Block::default() }
}

fn passed_over(start: u64, end: u64) -> Block {
    Block { start, end, was_passed_over: true, ..Block::default() }
}

fn ranges(index: &FileIndex) -> Vec<(u64, u64, bool)> {
    index.blocks.values().map(|block| (block.start, block.end, block.was_passed_over)).collect()
}

#[test]
fn a_block_replaces_the_passed_over_blocks_that_it_overlaps() {
    let mut index = FileIndex::default();
    for block in [passed_over(0, 10), passed_over(10, 20), passed_over(20, 30)] {
        index.insert(block);
    }
    assert!(index.insert(read(5, 20)) == Gain::NewText);
    assert_eq!(ranges(&index), [(5, 20, false), (20, 30, true)]);
    assert!(index.has_summaries_of(5..20) && !index.has_summaries_of(5..21));
}

#[test]
fn a_summary_is_not_replaced_by_one_that_says_less_or_has_other_ends() {
    let mut index = FileIndex::default();
    index.insert(read(10, 20));
    for block in [passed_over(10, 20), passed_over(0, 30), read(15, 25), Block { services: None, ..read(10, 20) }] {
        assert!(index.insert(block) == Gain::Nothing);
    }
    assert_eq!(ranges(&index), [(10, 20, false)]);
    assert!(index.blocks[&10].services.is_some());
}
