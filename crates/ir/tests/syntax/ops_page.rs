//! Keeps `docs/ops.md` in step with the parser.

use tensorlift_ir::Elem;
use tensorlift_ir::ops::supported_names;

const PAGE: &str = include_str!("../../../../docs/ops.md");

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

#[test]
fn the_page_lists_exactly_the_ops_that_parse() {
    let section = PAGE.split("\n## ").find(|section| section.starts_with("Ops\n")).unwrap();
    let rows =
        section.lines().filter(|line| line.starts_with("| `")).map(|row| row.split('|').collect::<Vec<_>>());
    let names = rows.flat_map(|cells| {
        quoted(cells[2]).map(move |op| format!("{}.{op}", cells[1].trim_matches([' ', '`'])))
    });
    let (mut listed, supported): (Vec<String>, _) = (names.collect(), supported_names());
    listed.sort();
    let missing: Vec<_> =
        supported.iter().filter(|&name| !listed.iter().any(|listed| listed == name)).collect();
    assert!(listed == supported, "the page lacks {missing:?}, or lists an op that does not parse");
}

#[test]
fn the_page_lists_the_element_types() {
    let row = PAGE.lines().find(|line| line.starts_with("| Elements")).unwrap();
    assert!(quoted(row).eq(Elem::ALL.map(Elem::name)), "{row}");
}
