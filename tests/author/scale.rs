use shockfront::author::{Cell, Fracture, Fractured, scaled};

use crate::common::*;

#[test]
fn a_scaled_graph_is_the_graph_of_the_scaled_cells() {
    let block = Fracture::cuboid([1.0; 3]).with_pieces(30).build().unwrap();
    for scale in [[3.0, 0.5, 1.25], [-2.0, 1.0, 0.5]] {
        let stretch = |p: &[f32; 3]| [0, 1, 2].map(|axis| p[axis] * scale[axis]);
        let stretched = |c: &Cell| Cell::new(c.points().iter().map(stretch), c.faces().to_vec());
        let cells = block.cells().iter().map(|cell| stretched(cell).unwrap());
        let expected = Fractured::from_cells(cells).unwrap().graph().clone();
        let actual = scaled(block.graph(), scale).unwrap();
        assert_same_bonds(&actual, &expected, 1e-4, 1e-4);
        assert_near(actual.volumes().unwrap(), expected.volumes().unwrap(), 1e-5);
        assert_near(actual.fragments().concat(), expected.fragments().concat(), 1e-5);
    }
}

#[test]
fn scaling_keeps_names_and_anchors_and_refuses_bad_factors() {
    let graph = Fracture::cuboid([1.0; 3]).with_pieces(2).build().unwrap().graph().clone();
    let graph = graph.with_anchors([1]).unwrap().with_names(["a".into(), "b".into()]).unwrap();
    let wide = scaled(&graph, [2.0, 1.0, 1.0]).unwrap();
    assert_eq!((wide.anchors(), wide.names()), (graph.anchors(), graph.names()));
    assert_refused(scaled(&graph, [1.0, 0.0, 1.0]), "has a zero");
    assert_refused(scaled(&graph, [f32::NAN; 3]), "scale: NaN");
    assert_refused(scaled(&graph, [1e30; 3]), "not a finite number");
}
