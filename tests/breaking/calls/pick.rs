//! Random calls. Most are good, and about one argument in twenty is stale or out of range.

use shockfront::{
    Attachment, Bond, Budget, Force, Graph, GraphId, Joint, Link, LinkId, Material, ObjectId,
    Placement, Query, Ray, Region, Solid, StressSettings,
};

use super::call::Call;
use super::model::Model;
use super::rules::is_material;
use crate::support::scenes::{self, Dice};

pub struct Picker<'a> {
    pub dice: &'a mut Dice,
    pub model: &'a Model,
    /// A save to spoil.
    pub save: &'a [u8],
    /// Whether to make graphs and batches that are worth sharing between threads.
    pub is_large: bool,
}

impl Picker<'_> {
    pub fn call(&mut self) -> Call {
        if self.model.graphs.is_empty() {
            return Call::AddGraph(self.graph());
        }
        if self.model.objects.values().filter(|object| !object.intact.is_empty()).count() < 3
            && self.model.objects.len() < self.model.limits.objects
            && self.dice.below(2) == 0
        {
            return Call::AddObject(self.graph_id(), self.placement());
        }
        let id = self.object();
        let bond = self.bond(id);
        match self.dice.below(88) {
            0 => Call::SetSeed(self.dice.bits().into()),
            1 => Call::SetBudget(self.budget()),
            2 | 3 => Call::AddGraph(self.graph()),
            4 => Call::RemoveGraph(self.graph_id()),
            5..=8 => Call::AddObject(self.graph_id(), self.placement()),
            9 | 10 => Call::MoveObject(id, self.placement()),
            11 => Call::SetLayers(id, self.dice.pick(&[0, 1, 2, 3, u32::MAX])),
            12 | 13 => Call::SetAnchors(id, self.several(4, |picker| picker.fragment(id))),
            14 => Call::RemoveObject(id),
            15..=17 => Call::RemoveObject(self.any_object()),
            18 | 19 => Call::SetMaterial(self.material()),
            20 => Call::SetGraphMaterial(self.graph_id(), self.material()),
            21..=23 => Call::SetObjectMaterial(id, self.material()),
            24..=26 => Call::SetBondMaterial(id, bond, self.material()),
            27..=29 => Call::AddLink(self.link(id)),
            30 => Call::RemoveLink(self.link_id()),
            31..=33 => Call::DamageBond(id, bond, self.amount(&[0.0, 0.3, 1.0, 6.0, 1e30])),
            34 | 35 => Call::Sever(id, bond),
            36 | 37 => {
                Call::ReportForce(Joint::Bond(id, bond), self.amount(&[0.0, 5.0, 7.0, 90.0]))
            }
            38 => Call::ReportForce(Joint::Link(self.link_id()), self.amount(&[0.0, 5.0, 90.0])),
            39..=48 => Call::Step(self.queries()),
            49 | 50 => Call::StepWith(self.queries()),
            51 | 52 => Call::Evaluate(self.queries()),
            53 => Call::IsIntact(id, bond),
            54 | 55 => Call::Damage(id, bond),
            56 => self.dice.pick(&[Call::Contents, Call::Material, Call::Material])(id),
            57 => Call::Islands(id),
            58 => Call::AttachmentNear(id, self.point()),
            59 => Call::Link(self.link_id()),
            60 => Call::StateHash,
            61 => Call::Save,
            62 => Call::LoadDamaged(self.damaged_save()),
            63 | 64 => Call::RemoveFragment(id, self.fragment(id)),
            65 | 66 => {
                let id = self.any_object();
                Call::RemoveFragment(id, self.fragment(id))
            }
            67 => Call::FragmentMaterial(id, self.fragment(id)),
            68 => Call::BondMaterial(id, bond),
            69 => Call::DamagedBonds(id),
            70 => Call::ApplyCorrupt(self.several(40, |picker| picker.dice.bits() as u8)),
            72 => Call::Exposures(self.several(9, |picker| [picker.point(), picker.point()])),
            71 => Call::CastRays(self.several(9, |own| Ray::new(own.point(), own.point()))),
            73 | 74 => Call::SetGravity((self.dice.below(4) > 0).then(|| self.point())),
            75 if self.dice.below(2) == 0 => Call::SetTimeStep(self.amount(&[0.004, 0.03, 1.0])),
            75 => {
                let budget = self.dice.pick(&[0, 1, 3000, 1 << 20]);
                let time = self.dice.pick(&[0.0, 0.01, 1.0, f32::INFINITY]);
                Call::SetStressSettings(
                    StressSettings::default().with_budget(budget).with_push_time(time),
                )
            }
            76 | 77 => {
                let force = Force::at(self.point(), self.point().map(|part| 9.0 * part));
                let choices = [force, force.on_fragment(self.fragment(id))];
                self.dice.pick(&[Call::ApplyForce, Call::ApplyImpulse])(
                    id,
                    self.dice.pick(&choices),
                )
            }
            78 => Call::SetSafetyFactor(id, self.amount(&[0.5, 2.0])),
            79 | 80 => Call::Stress(id),
            81 if self.dice.below(2) == 0 => Call::Unsolved,
            81 => Call::Utilisation(id),
            82 => Call::SetInvulnerable(id, self.dice.below(2) == 0),
            83 => Call::SetUserData(id, self.dice.pick(&[0, 5, u64::MAX])),
            84 | 85 => Call::FragmentHolder(id, self.dice.below(40) as u32),
            86 => Call::BondHolder(id, self.dice.below(60) as u32),
            _ => Call::Sever(self.any_object(), self.dice.below(60) as u32),
        }
    }

    fn is_bad(&mut self) -> bool {
        self.dice.below(20) == 0
    }

    fn several<T>(&mut self, below: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.dice.below(below)).map(|_| item(self)).collect()
    }

    /// A live handle's bits, or else those of an early slot and generation, which are mostly stale.
    fn handle(&mut self, live: impl Iterator<Item = u64>) -> u64 {
        match Vec::from_iter(live) {
            live if !live.is_empty() && !self.is_bad() => self.dice.pick(&live),
            _ => (self.dice.below(3) << 32 | self.dice.below(40)) as u64,
        }
    }

    fn graph_id(&mut self) -> GraphId {
        GraphId::from_bits(self.handle(self.model.graphs.keys().map(|id| id.to_bits())))
    }

    fn link_id(&mut self) -> LinkId {
        LinkId::from_bits(self.handle(self.model.links.keys().map(|id| id.to_bits())))
    }

    fn any_object(&mut self) -> ObjectId {
        ObjectId::from_bits(self.handle(self.model.objects.keys().map(|id| id.to_bits())))
    }

    /// Lone fragments soon outnumber the rest, and there is little to do to them.
    fn object(&mut self) -> ObjectId {
        if self.dice.below(8) == 0 {
            return self.any_object();
        }
        let bonded = self.model.objects.iter().filter(|(_, object)| !object.intact.is_empty());
        ObjectId::from_bits(self.handle(bonded.map(|(id, _)| id.to_bits())))
    }

    /// Mostly one of `own`; otherwise any of the graph's `count`, or the first that it lacks.
    fn id(&mut self, own: Vec<u32>, count: usize) -> u32 {
        match self.dice.below(20) {
            0 => count as u32,
            4.. if !own.is_empty() => self.dice.pick(&own),
            _ => self.dice.below(count.max(1)) as u32,
        }
    }

    fn bond(&mut self, id: ObjectId) -> u32 {
        let Some(object) = self.model.objects.get(&id) else { return 0 };
        self.id(object.intact.keys().copied().collect(), self.model.graph_of(id).bonds().len())
    }

    fn fragment(&mut self, id: ObjectId) -> u32 {
        let Some(object) = self.model.objects.get(&id) else { return 0 };
        self.id(
            object.fragments.iter().copied().collect(),
            self.model.graph_of(id).fragments().len(),
        )
    }

    fn amount(&mut self, good: &[f32]) -> f32 {
        let choices = if self.is_bad() { &[-1.0, f32::NAN, f32::INFINITY] } else { good };
        self.dice.pick(choices)
    }

    fn point(&mut self) -> [f32; 3] {
        if self.is_bad() { [0.0, f32::NAN, 0.0] } else { self.dice.near([0.0; 3], 4.0) }
    }

    /// The rotations are of unit length to the bit, so a scene keeps them as they are.
    fn placement(&mut self) -> Placement {
        let rotations = [[0.0, 0.0, 0.0, 1.0], [0.5, -0.5, 0.5, 0.5], [0.0, 0.6, 0.0, 0.8]];
        let (rotation, scale) = (self.dice.pick(&rotations), self.dice.pick(&[0.5, 1.0, 2.0]));
        let good = Placement::at(self.point()).with_rotation(rotation).with_scale(scale);
        if self.is_bad() {
            return self.dice.pick(&[good.with_scale(0.0), good.with_rotation([0.0; 4])]);
        }
        good
    }

    /// A lattice that lacks some bonds, so that it often begins as several islands.
    fn graph(&mut self) -> Graph {
        let dice = &mut *self.dice;
        let sizes = [[1, 1, 1], [2, 1, 1], [4, 3, 1], [4, 4, 2], [4, 4, 4], [13, 5, 1], [7, 5, 4]];
        let size = if self.is_large { [9, 8, 6] } else { dice.pick(&sizes) };
        let whole = scenes::lattice(dice, size, 0.1);
        let kept = &whole.bonds()[whole.bonds().len() / dice.pick(&[3, 999, 999])..];
        // A bond with no area keeps its object's stress from being solved.
        let areas = &[0.0, 0.3, 1.0, 1.0, 2.0][dice.pick(&[0, 1, 1])..];
        let with_area = |bond: &Bond| Bond { area: dice.pick(areas), ..*bond };
        let bonds = Vec::from_iter(kept.iter().map(with_area));
        let count = whole.fragments().len();
        let anchors = Vec::from_iter((0..dice.below(6)).map(|_| dice.below(count) as u32));
        let graph = Graph::new(whole.fragments().to_vec(), bonds).unwrap();
        let graph = graph.with_anchors(anchors).unwrap();
        let graph = if dice.below(3) == 0 {
            graph
        } else {
            graph.with_volumes(vec![0.125; count]).unwrap()
        };
        self.with_materials(graph)
    }

    /// Perhaps materials on its fragments, on its bonds, and solids.
    fn with_materials(&mut self, mut graph: Graph) -> Graph {
        let good = std::iter::repeat_with(|| self.material()).filter(is_material);
        let palette = Vec::from_iter(good.take(3).map(Some).chain([None]));
        let dice = &mut *self.dice;
        if dice.below(2) == 0 {
            let materials = Vec::from_iter(graph.fragments().iter().map(|_| dice.pick(&palette)));
            graph = graph.with_fragment_materials(materials).unwrap();
        }
        if dice.below(3) == 0 {
            let bonds = (0..graph.bonds().len() as u32).step_by(3);
            let materials = bonds.filter_map(|bond| Some((bond, dice.pick(&palette)?)));
            graph = graph.with_bond_materials(materials).unwrap();
        }
        let cube = |(id, at): (u32, &[f32; 3])| {
            Solid::cuboid(id, at.map(|x| x - 0.25), at.map(|x| x + 0.25))
        };
        let cubes = (0..).zip(graph.fragments()).map(cube).take(dice.pick(&[0, 1, 999, 999]));
        let cubes = Vec::from_iter(cubes);
        graph.with_solids(cubes).unwrap()
    }

    fn material(&mut self) -> Material {
        let toughness = self.amount(&[0.0, 0.7, 2.0, 2.0, 5.0, 10.0, 1000.0, f32::INFINITY]);
        let kinds = [Material::toughness(toughness), Material::toughness_per_area(toughness)];
        let mut material = self.dice.pick(&[kinds[0], kinds[0], kinds[1], Material::default()]);
        let mut perhaps = |good: &[f32]| (self.dice.below(3) == 0).then(|| self.amount(good));
        material.threshold = perhaps(&[0.0, 0.1, 0.5]);
        material.max_force = perhaps(&[0.0, 5.0, f32::INFINITY]);
        material.density = perhaps(&[0.0, 0.5, 2000.0]);
        material.resistance = perhaps(&[0.0, 0.25, 3.0]);
        material.crush = perhaps(&[0.0, 1.0, 3.0, f32::INFINITY]);
        material.tension = perhaps(&[0.0, 1.0, 30.0, 1e4]);
        material.shear = perhaps(&[2.0, 1e4]);
        material.friction = perhaps(&[0.0, 0.7]);
        material.id = self.dice.pick(&[None, Some(0), Some(7), Some(u32::MAX)]);
        material
    }

    fn budget(&mut self) -> Budget {
        let mut most = |few: u32| self.dice.pick(&[0, few, few, u32::MAX, u32::MAX, u32::MAX]);
        let budget =
            Budget::default().with_pieces_per_split(most(3)).with_pieces_per_frame(most(8));
        let budget =
            budget.with_pieces_alive(most(30)).with_min_fragments(self.dice.pick(&[0, 0, 2]));
        budget.with_min_volume(self.amount(&[0.0, 0.0, 0.25]))
    }

    fn link(&mut self, object: ObjectId) -> Link {
        let other = self.object();
        let [a, b] =
            [object, other].map(|object| Attachment { object, fragment: self.fragment(object) });
        let rating = self.amount(&[0.0, 5.0, 50.0]);
        self.dice.pick(&[Link::between(a, b, rating), Link::to_world(a, rating)])
    }

    fn queries(&mut self) -> Vec<Query> {
        let most = if self.is_large { 200 } else { 8 };
        let mut queries = self.several(most, Self::query);
        // One mistake at most, or a large batch would never be good.
        if let Some(query) = queries.last_mut().filter(|_| self.dice.below(10) == 0) {
            match self.dice.below(3) {
                0 => query.damage = -1.0,
                1 => query.above = f32::NAN,
                _ if matches!(query.region, Region::Spread { .. }) => query.object = None,
                _ => query.object = Some(ObjectId::from_bits(1 << 20)),
            }
        }
        queries
    }

    fn query(&mut self) -> Query {
        let (id, dice) = (self.object(), &mut *self.dice);
        let Some(object) = self.model.objects.get(&id) else {
            return Query::radial(dice.near([0.0; 3], 4.0), 1.0, 3.0);
        };
        let fragment = dice.pick(&Vec::from_iter(object.fragments.iter().copied()));
        let at = object.placement.to_world(self.model.graph_of(id).fragments()[fragment as usize]);
        let (kind, radius) = (dice.below(7), dice.between(0.4, 3.0));
        let points = [0.3, 3.0, 3.0, 3.0].map(|spread| dice.near(at, spread));
        let mut query = match kind {
            6 => Query::shot(points[1], [0, 1, 2].map(|i| 2.0 * at[i] - points[1][i]), radius),
            _ => scenes::query_of(kind, id, points, [radius * dice.between(0.0, 0.8), radius]),
        };
        if !matches!(
            query.region,
            Region::SweptTriangle { .. } | Region::SweptQuad { .. } | Region::Spread { .. }
        ) {
            query.penetration = dice.pick(&[query.penetration, Some(radius)]);
            (query.fragments, query.impulse) = (dice.below(4) == 0, dice.pick(&[0.0, 0.0, 7.0]));
        }
        let query = query.with_damage(dice.pick(&[0.0, 0.4, 1.0, 1.0, 3.0, 6.0]));
        let query = query.with_tag(dice.pick(&[0, 1, 2, u64::MAX]));
        let options =
            [query.on_object(id), query.on_layers(2), query.above(0.5), query.stop_at_broken()];
        options.get(dice.below(8)).copied().unwrap_or(query)
    }

    fn damaged_save(&mut self) -> Vec<u8> {
        let (mut bytes, at) = (self.save.to_vec(), self.dice.below(self.save.len()));
        match self.dice.below(2) {
            0 => bytes.truncate(at),
            _ => bytes[at] ^= 1 << self.dice.below(8),
        }
        bytes
    }
}
