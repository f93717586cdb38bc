//! A building of five materials, welded from kit parts. Sizes are half extents.

use shockfront::author::{Assembly, Fractured, Part};
use shockfront::{Material, Placement, Result};

pub(crate) fn building(storeys: u8) -> Result<Assembly> {
    let slab = Part::block([2.1, 0.1, 2.1], 36, Material::CONCRETE)?;
    let column = Part::block([0.2, 1.4, 0.2], 8, Material::CONCRETE)?;
    let beam = Part::block([1.8, 0.05, 0.1], 2, Material::STEEL)?;
    let pane = Part::block([0.6, 0.675, 0.003], 12, Material::GLASS)?;
    let door = Part::block([0.6, 1.125, 0.02], 6, Material::TIMBER)?;
    let bricks = Fractured::brick_wall([1.8, 1.35, 0.1], [0.6, 0.45, 0.2])?;
    let cut = |sill| bricks.with_opening([-0.6, sill, -1.0], [0.6, 0.9, 1.0]);
    let wall = |cut: Fractured| Part::new(cut.graph(), Material::BRICK).with_seam(Material::MORTAR);
    let window = [(wall(cut(-0.45)?), 1.35), (pane, 1.575), (beam.clone(), 2.75)];
    let doorway = [(wall(cut(-1.35)?), 1.35), (door, 1.125), (beam, 2.75)];

    let (lines, quarter_turn) = ([-4.0, 0.0, 4.0], [0.0, 1.0, 0.0, 1.0]);
    let mut house = Assembly::new().with_anchors_below(-0.2);
    let heights = |count, y| Vec::from_iter((0..count).map(|at| (3.0 * f64::from(at) + y) as f32));
    house.add_grid(&slab, &[-2.1, 2.1], &heights(storeys + 1, -0.1), &[-2.1, 2.1]);
    house.add_grid(&column, &lines, &heights(storeys, 1.4), &lines);
    for floor in heights(storeys, 0.0) {
        for (line, bay) in lines.into_iter().flat_map(|line| [(line, -2.0), (line, 2.0)]) {
            let has_door = line == 0.0 || (floor, line, bay) == (0.0, 4.0, 2.0);
            for (part, y) in if has_door { &doorway } else { &window } {
                house.add(part, Placement::at([bay, floor + y, line]));
                house.add(part, Placement::at([line, floor + y, bay]).with_rotation(quarter_turn));
            }
        }
    }
    Ok(house)
}

fn main() -> Result<()> {
    let welded = building(3)?.weld()?;
    assert_eq!((welded.graph.islands().len(), &welded.warnings[..]), (1, &[][..]));
    println!("{} parts make one {:?}", welded.parts.len(), welded.graph);
    Ok(())
}
