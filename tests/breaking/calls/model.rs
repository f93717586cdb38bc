//! A world as docs/breaking.md describes it, with maps and no thought for speed.
//!
//! It is told the handles that the real one gave out, the hits, and what fails under load. All else
//! it works out.

use std::collections::{BTreeMap, BTreeSet};

use shockfront::{
    Budget, DamagedBond, Graph, GraphId, Island, Joint, Limits, Link, LinkId, Material, ObjectId,
    Placement, RayHit, Toughness, World,
};

use super::effects::Effects;

#[derive(Clone, Default)]
pub struct Model {
    pub limits: Limits,
    pub frame: u64,
    pub budget: Budget,
    pub gravity: Option<[f32; 3]>,
    pub material: Material,
    pub graphs: BTreeMap<GraphId, (Graph, Material)>,
    pub objects: BTreeMap<ObjectId, Object>,
    pub links: BTreeMap<LinkId, Link>,
    pub pending: Pending,
    /// Those of the latest step.
    pub effects: Effects,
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
    /// Each intact bond's damage, times its [weight](Model::weight).
    pub intact: BTreeMap<u32, f64>,
    pub is_piece: bool,
    /// The object that the caller added, and that this one is or came from.
    pub original: ObjectId,
    pub is_invulnerable: bool,
    pub user_data: u64,
}

/// What awaits the next step.
#[derive(Clone, Default)]
pub struct Pending {
    pub damage: Vec<(ObjectId, u32, f32)>,
    pub severed: BTreeSet<(ObjectId, u32)>,
    pub removed: BTreeSet<(ObjectId, u32)>,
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
    both.resistance = own.resistance.or(wider.resistance);
    both.crush = own.crush.or(wider.crush);
    both.tension = own.tension.or(wider.tension);
    both.shear = own.shear.or(wider.shear);
    both.friction = own.friction.or(wider.friction);
    both.strength_scale = own.strength_scale.or(wider.strength_scale);
    both.id = own.id.or(wider.id);
    both
}

fn toughness_at(material: &Material, area: f32) -> f32 {
    match material.toughness {
        Some(Toughness::PerArea(each)) if each.is_finite() => each * area,
        Some(Toughness::PerArea(toughness) | Toughness::PerBond(toughness)) => toughness,
        None => f32::INFINITY,
        other => unimplemented!("{other:?}"),
    }
}

/// The less tough of two fragments' materials, with the lower of each strength.
fn between(a: Material, b: Material, area: f32) -> Material {
    let mut both = if toughness_at(&b, area) < toughness_at(&a, area) { b } else { a };
    both.threshold = a.threshold.zip(b.threshold).map(|(a, b)| a.min(b));
    both.friction = a.friction.zip(b.friction).map(|(a, b)| a.min(b));
    let lower = |a: Option<f32>, b| a.into_iter().chain(b).reduce(f32::min);
    both.max_force = lower(a.max_force, b.max_force);
    (both.tension, both.shear) = (lower(a.tension, b.tension), lower(a.shear, b.shear));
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

    pub fn fragment_holder(&self, id: ObjectId, fragment: u32) -> Option<ObjectId> {
        self.holder(id, |object| object.fragments.contains(&fragment))
    }

    pub fn bond_holder(&self, id: ObjectId, bond: u32) -> Option<ObjectId> {
        self.holder(id, |object| object.intact.contains_key(&bond))
    }

    fn holder(&self, id: ObjectId, holds: impl Fn(&Object) -> bool) -> Option<ObjectId> {
        let original = self.objects[&id].original;
        let mut family = self.objects.iter().filter(|(_, object)| object.original == original);
        family.find(|(_, object)| holds(object)).map(|(&id, _)| id)
    }

    /// What invulnerability leaves of one of an object's materials.
    pub fn shielded(&self, id: ObjectId, mut material: Material) -> Material {
        if self.objects[&id].is_invulnerable {
            let Material { toughness, max_force, crush, compression, tension, shear, .. } =
                &mut material;
            *toughness = Some(Toughness::PerBond(f32::INFINITY));
            for strength in [max_force, crush, compression, tension, shear] {
                *strength = Some(f32::INFINITY);
            }
        }
        material
    }

    pub fn material_of_fragment(&self, id: ObjectId, fragment: u32) -> Material {
        self.shielded(id, self.unshielded_fragment(id, fragment))
    }

    pub fn material_of_bond(&self, id: ObjectId, bond: u32) -> Material {
        self.shielded(id, self.unshielded_bond(id, bond))
    }

    fn unshielded_fragment(&self, id: ObjectId, fragment: u32) -> Material {
        narrowest(
            self.graph_of(id).fragment_material(fragment).unwrap_or_default(),
            self.material_of(id),
        )
    }

    fn unshielded_bond(&self, id: ObjectId, bond: u32) -> Material {
        self.bond_at_scale(id, bond, self.objects[&id].placement.scale)
    }

    fn bond_at_scale(&self, id: ObjectId, bond: u32, scale: f32) -> Material {
        let Object { bond_materials, intact, .. } = &self.objects[&id];
        let own = intact.get(&bond).and(bond_materials.get(&bond)).copied().unwrap_or_default();
        let (graph, face) = (self.graph_of(id), self.graph_of(id).bonds()[bond as usize]);
        let [a, b] = [face.a, face.b].map(|end| self.unshielded_fragment(id, end));
        let stored = graph.bond_material(bond).unwrap_or_default();
        narrowest(own, narrowest(stored, between(a, b, face.area * (scale * scale))))
    }

    fn toughness_at_scale(&self, id: ObjectId, bond: u32, scale: f32) -> f32 {
        let area = self.graph_of(id).bonds()[bond as usize].area * (scale * scale);
        toughness_at(&self.bond_at_scale(id, bond, scale), area)
    }

    /// At a scale of 1. `None` if the bond cannot break, even when its object is vulnerable.
    pub fn toughness(&self, id: ObjectId, bond: u32) -> Option<f64> {
        let toughness = self.toughness_at_scale(id, bond, 1.0);
        toughness.is_finite().then_some(toughness.max(f32::from_bits(1)).into())
    }

    /// What a hit counts for at the object's scale.
    pub fn weight(&self, id: ObjectId, bond: u32) -> f64 {
        let [unscaled, scaled] = [1.0, self.objects[&id].placement.scale]
            .map(|scale| self.toughness_at_scale(id, bond, scale));
        let ratio = if unscaled == scaled { 1.0 } else { unscaled / scaled };
        f64::from(if ratio.to_bits() << 9 == 0 { ratio } else { ratio.next_up().next_up() })
    }

    /// Changes a material: an unbreakable bond is mended, and any other keeps its damage.
    pub fn change(&mut self, set_material: impl FnOnce(&mut Self)) {
        let damaged = self.damaged_bonds();
        let weights = Vec::from_iter(damaged.iter().map(|&(id, bond, _)| self.weight(id, bond)));
        set_material(self);
        for ((id, bond, damage), before) in damaged.into_iter().zip(weights) {
            let damage = damage * self.weight(id, bond) / before;
            let kept = self.toughness(id, bond).map_or(0.0, |new| in_whole_units(damage, new));
            self.object(id).intact.insert(bond, kept);
        }
    }

    /// The damage of an intact bond.
    pub fn damage(&self, id: ObjectId, bond: u32) -> Option<f32> {
        self.objects[&id].intact.get(&bond).map(|sum| (sum / self.weight(id, bond)) as f32)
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
        let mass_of = |&at: &u32| {
            let density = self.material_of_fragment(id, at).density.unwrap_or(1.0);
            Some(f64::from(self.volume(id, &[at])? * density))
        };
        let mass: Option<f64> = fragments.iter().map(mass_of).sum();
        (fragments.to_vec(), anchored, mass.map(|mass| mass as f32))
    }

    pub fn contents(&self, id: ObjectId) -> Summary {
        self.summary(id, &Vec::from_iter(self.objects[&id].fragments.iter().copied()))
    }

    /// Compares all that can be read quickly, and with no readback from a GPU.
    pub fn assert_outline_of(&self, world: &World) {
        let scene = world.scene();
        assert_eq!((world.frame(), world.piece_count()), (self.frame, self.piece_count()));
        assert_eq!(world.gravity(), self.gravity);
        assert_eq!(BTreeMap::from_iter(world.links()), self.links);
        assert!(scene.graphs().eq(self.graphs.keys().copied()), "the graphs differ");
        assert!(scene.objects().eq(self.objects.keys().copied()), "the objects differ");
        for (&id, object) in &self.objects {
            let actual = (scene.graph_of(id), scene.placement(id), scene.layers(id));
            assert_eq!(actual, (Ok(object.graph), Ok(object.placement), Ok(object.layers)));
            let actual = (world.user_data(id), world.is_invulnerable(id));
            assert_eq!(actual, (Ok(object.user_data), Ok(object.is_invulnerable)));
        }
    }

    /// An object's material is that of its parts, or else promises no more than the weakest of them.
    pub fn assert_material_is(&self, id: ObjectId, actual: Material) {
        let Object { fragments, intact, .. } = &self.objects[&id];
        let of_fragments = fragments.iter().map(|&at| self.material_of_fragment(id, at));
        let of_bonds = intact.keys().map(|&bond| self.material_of_bond(id, bond));
        let wider = self.shielded(id, self.material_of(id));
        if of_fragments.clone().chain(of_bonds.clone()).all(|part| part == wider) {
            assert_eq!(actual, wider);
        }
        let lowest =
            |strengths: &mut dyn Iterator<Item = Option<f32>>| strengths.flatten().reduce(f32::min);
        assert_eq!(actual.crush, lowest(&mut of_fragments.map(|part| part.crush)));
        if !intact.is_empty() {
            assert_eq!(actual.tension, lowest(&mut of_bonds.clone().map(|part| part.tension)));
            let is_unbreakable = |material: Material| toughness_at(&material, 1.0).is_infinite();
            assert_eq!(is_unbreakable(actual), { of_bonds }.all(is_unbreakable));
        }
    }

    pub fn assert_has_met(&self, hit: &RayHit) {
        assert!(self.objects[&hit.object].fragments.contains(&hit.fragment), "{hit:?}");
        assert_eq!(hit.material, self.material_of_fragment(hit.object, hit.fragment));
    }

    pub fn assert_damage_is(&self, id: ObjectId, actual: &[DamagedBond]) {
        let damaged = self.objects[&id].intact.iter().filter(|(_, damage)| **damage > 0.0);
        let expected = damaged.map(|(&bond, &damage)| {
            let (toughness, weight) = (self.toughness(id, bond).unwrap(), self.weight(id, bond));
            let fraction = ((damage / weight) / (toughness / weight)).min(1.0);
            (bond, self.damage(id, bond).unwrap(), fraction as f32)
        });
        let actual = actual.iter().map(|own| (own.bond, own.damage, own.fraction));
        assert_eq!(Vec::from_iter(actual), Vec::from_iter(expected), "the damage of {id}");
    }

    /// Compares every fragment and bond, and every sum of damage.
    pub fn assert_detail_of(&self, world: &mut World) {
        for &id in self.objects.keys() {
            assert_eq!(summary(&world.contents(id).unwrap()), self.contents(id), "{id}");
            self.assert_damage_is(id, &world.damaged_bonds(id).unwrap());
            for bond in 0..self.graph_of(id).bonds().len() as u32 {
                let damage = self.damage(id, bond);
                assert_eq!(world.damage(id, bond), Ok(damage), "the damage of {id}, bond {bond}");
            }
        }
    }
}
