//! A world as docs/breaking.md describes it, with maps and no thought for speed.
//!
//! It is told the handles that the real one gave out, and the hits. All else it works out.

use std::collections::{BTreeMap, BTreeSet};

use shockfront::{
    Budget, Graph, GraphId, Island, Joint, Limits, Link, LinkId, Material, ObjectId, Placement,
    Toughness, World,
};

#[derive(Clone, Default)]
pub struct Model {
    pub limits: Limits,
    pub frame: u64,
    pub budget: Budget,
    pub material: Material,
    pub graphs: BTreeMap<GraphId, (Graph, Material)>,
    pub objects: BTreeMap<ObjectId, Object>,
    pub links: BTreeMap<LinkId, Link>,
    pub pending: Pending,
}

#[derive(Clone)]
pub struct Object {
    pub graph: GraphId,
    pub placement: Placement,
    pub layers: u32,
    pub anchors: Vec<u32>,
    pub material: Material,
    pub bond_materials: BTreeMap<u32, Material>,
    pub fragments: BTreeSet<u32>,
    /// Each intact bond's damage.
    pub intact: BTreeMap<u32, f64>,
    pub is_piece: bool,
}

/// What awaits the next step.
#[derive(Clone, Default)]
pub struct Pending {
    pub damage: Vec<(ObjectId, u32, f32)>,
    pub severed: BTreeSet<(ObjectId, u32)>,
    /// The highest force on each.
    pub snapped: BTreeMap<Joint, f32>,
}

/// An island's fragments, whether it is anchored, and its mass.
pub type Summary = (Vec<u32>, bool, Option<f32>);

pub fn summary(island: &Island) -> Summary {
    (island.fragments().to_vec(), island.anchored, island.mass)
}

/// Damage is kept in units of between 2⁻³⁰ and 2⁻²⁹ of the toughness, rounded down.
pub fn in_whole_units(damage: f64, toughness: f64) -> f64 {
    let unit = f64::from_bits(toughness.to_bits() >> 52 << 52) / f64::from(1 << 29);
    (damage / unit).floor() * unit
}

fn narrowest(own: Material, wider: Material) -> Material {
    let mut both = own;
    both.toughness = own.toughness.or(wider.toughness);
    both.threshold = own.threshold.or(wider.threshold);
    both.max_force = own.max_force.or(wider.max_force);
    both.density = own.density.or(wider.density);
    both
}

impl Model {
    pub fn graph_of(&self, id: ObjectId) -> &Graph {
        &self.graphs[&self.objects[&id].graph].0
    }

    pub fn material_of(&self, id: ObjectId) -> Material {
        let object = &self.objects[&id];
        narrowest(object.material, narrowest(self.graphs[&object.graph].1, self.material))
    }

    pub fn material_of_bond(&self, id: ObjectId, bond: u32) -> Material {
        let own = self.objects[&id].bond_materials.get(&bond).copied().unwrap_or_default();
        narrowest(own, self.material_of(id))
    }

    /// `None` if the bond cannot break.
    pub fn toughness(&self, id: ObjectId, bond: u32) -> Option<f64> {
        let toughness = match self.material_of_bond(id, bond).toughness? {
            Toughness::PerBond(toughness) => toughness,
            Toughness::PerArea(each) => each * self.graph_of(id).bonds()[bond as usize].area,
            other => unimplemented!("{other:?}"),
        };
        toughness.is_finite().then_some(toughness.max(f32::from_bits(1)).into())
    }

    /// After a change of material: an unbreakable bond is mended, and any other keeps its damage.
    pub fn convert_damage(&mut self) {
        for (id, bond, damage) in self.damaged_bonds() {
            let kept = self.toughness(id, bond).map_or(0.0, |new| in_whole_units(damage, new));
            self.object(id).intact.insert(bond, kept);
        }
    }

    pub fn damaged_bonds(&self) -> Vec<(ObjectId, u32, f64)> {
        let bonds = self.objects.iter().flat_map(|(&id, object)| {
            object.intact.iter().map(move |(&bond, &damage)| (id, bond, damage))
        });
        bonds.filter(|&(.., damage)| damage > 0.0).collect()
    }

    pub fn object(&mut self, id: ObjectId) -> &mut Object {
        self.objects.get_mut(&id).unwrap()
    }

    pub fn piece_count(&self) -> usize {
        self.objects.values().filter(|object| object.is_piece).count()
    }

    /// By lowest fragment id.
    pub fn islands(&self, id: ObjectId) -> Vec<Vec<u32>> {
        let object = &self.objects[&id];
        let mut islands =
            self.graph_of(id).islands_without(|bond| !object.intact.contains_key(&bond));
        islands.retain(|island| object.fragments.contains(&island[0]));
        islands
    }

    /// In world space. The tests' volumes, scales and densities are such that nothing is rounded.
    pub fn volume(&self, id: ObjectId, fragments: &[u32]) -> Option<f32> {
        let (volumes, scale) = (self.graph_of(id).volumes()?, self.objects[&id].placement.scale);
        Some(fragments.iter().map(|&at| volumes[at as usize] * scale * scale * scale).sum())
    }

    pub fn summary(&self, id: ObjectId, fragments: &[u32]) -> Summary {
        let anchored = self.objects[&id].anchors.iter().any(|anchor| fragments.contains(anchor));
        let density = self.material_of(id).density.unwrap_or(1.0);
        (fragments.to_vec(), anchored, self.volume(id, fragments).map(|volume| volume * density))
    }

    pub fn contents(&self, id: ObjectId) -> Summary {
        self.summary(id, &Vec::from_iter(self.objects[&id].fragments.iter().copied()))
    }

    /// Compares all that can be read quickly, and with no readback from a GPU.
    pub fn assert_outline_of(&self, world: &World) {
        let scene = world.scene();
        assert_eq!((world.frame(), world.piece_count()), (self.frame, self.piece_count()));
        assert_eq!(BTreeMap::from_iter(world.links()), self.links);
        assert!(scene.graphs().eq(self.graphs.keys().copied()), "the graphs differ");
        assert!(scene.objects().eq(self.objects.keys().copied()), "the objects differ");
        for (&id, object) in &self.objects {
            let actual = (scene.graph_of(id), scene.placement(id), scene.layers(id));
            assert_eq!(actual, (Ok(object.graph), Ok(object.placement), Ok(object.layers)));
        }
    }

    /// Compares every fragment and bond, and every sum of damage.
    pub fn assert_detail_of(&self, world: &mut World) {
        for (&id, object) in &self.objects {
            assert_eq!(summary(&world.contents(id).unwrap()), self.contents(id), "{id}");
            for bond in 0..self.graph_of(id).bonds().len() as u32 {
                let damage = object.intact.get(&bond).map(|&damage| damage as f32);
                assert_eq!(world.damage(id, bond), Ok(damage), "the damage of {id}, bond {bond}");
            }
        }
    }
}
