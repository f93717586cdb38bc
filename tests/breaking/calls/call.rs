//! The calls as data, and how each is made on a world.

use shockfront::{
    Attachment, Budget, Changes, DamagedBond, Error, Event, Exposure, Force, Graph, GraphId, Hit,
    Hitbox, Island, Joint, Link, LinkId, Material, ObjectId, Placement, Query, Ray, RayHit, Result,
    Stress, StressSettings, World,
};

use super::reads;

#[derive(Debug, Clone)]
pub enum Call {
    SetSeed(u64),
    SetBudget(Budget),
    AddGraph(Graph),
    RemoveGraph(GraphId),
    AddObject(GraphId, Placement),
    MoveObject(ObjectId, Placement),
    SetLayers(ObjectId, u32),
    SetAnchors(ObjectId, Vec<u32>),
    SetInvulnerable(ObjectId, bool),
    SetUserData(ObjectId, u64),
    RemoveObject(ObjectId),
    SetMaterial(Material),
    SetGraphMaterial(GraphId, Material),
    SetObjectMaterial(ObjectId, Material),
    SetBondMaterial(ObjectId, u32, Material),
    AddLink(Link),
    RemoveLink(LinkId),
    DamageBond(ObjectId, u32, f32),
    Sever(ObjectId, u32),
    ReportForce(Joint, f32),
    RemoveFragment(ObjectId, u32),
    SetGravity(Option<[f32; 3]>),
    SetStressSettings(StressSettings),
    SetTimeStep(f32),
    ApplyForce(ObjectId, Force),
    ApplyImpulse(ObjectId, Force),
    Unsolved,
    SetSafetyFactor(ObjectId, f32),
    Stress(ObjectId),
    Utilisation(ObjectId),
    Step(Vec<Query>),
    /// With [`policy`].
    StepWith(Vec<Query>),
    Evaluate(Vec<Query>),
    CastRays(Vec<Ray>),
    /// Each with a blast at the first point and a hitbox round the second.
    Exposures(Vec<[[f32; 3]; 2]>),
    IsIntact(ObjectId, u32),
    FragmentHolder(ObjectId, u32),
    BondHolder(ObjectId, u32),
    Damage(ObjectId, u32),
    Contents(ObjectId),
    Islands(ObjectId),
    Material(ObjectId),
    FragmentMaterial(ObjectId, u32),
    BondMaterial(ObjectId, u32),
    DamagedBonds(ObjectId),
    AttachmentNear(ObjectId, [f32; 3]),
    Link(LinkId),
    StateHash,
    Save,
    /// Bytes that are not a whole save.
    LoadDamaged(Vec<u8>),
    /// Bytes that are not a packet.
    ApplyCorrupt(Vec<u8>),
}

/// What a call returned.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Nothing,
    GraphId(GraphId),
    Graph(Graph),
    ObjectId(ObjectId),
    Holder(Option<ObjectId>),
    LinkId(LinkId),
    Link(Link),
    Events(Vec<Event>),
    Hits(Vec<Hit>),
    RayHits(Vec<Option<RayHit>>),
    Exposures(Vec<Exposure>),
    Flag(bool),
    Number(Option<f32>),
    Stress(Stress),
    Damage(Option<f32>),
    DamagedBonds(Vec<DamagedBond>),
    Islands(Vec<Island>),
    Material(Material),
    Attachment(Attachment),
    Hash(u64),
    Save(Vec<u8>),
}

/// Who needs to make a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Nobody: it changes nothing.
    None,
    /// The owner, whose packets tell a remote copy all that follows from it.
    Owner,
    /// A remote copy may make it too.
    Shared,
}

/// Also gives what is no damage, and more than any number.
pub fn policy(hit: Hit) -> f32 {
    match hit.bond % 23 {
        0 => f32::NAN,
        1 => f32::INFINITY,
        rest => (rest % 5) as f32 * hit.severity - 0.5,
    }
}

/// Takes a step in one of the three ways, which must make no difference. Worlds with other engines
/// take other ways.
fn step<'a>(world: &'a mut World, queries: &[Query]) -> Result<&'a Changes> {
    match (world.frame() as usize + queries.len() + world.engine().threads().count()) % 3 {
        0 => _ = world.step(queries)?,
        1 => {
            let before = reads::everything(world);
            world.submit_step(queries)?;
            make_idle_calls(world, queries);
            assert!(reads::everything(world) == before, "a read changed in flight");
            while !world.poll_step() {
                std::thread::yield_now();
            }
            assert!(
                reads::everything(world) == before,
                "a read changed before the step was collected"
            );
            world.finish_step()?;
        }
        _ => {
            // Given up once, and the second time finished early by a snapshot.
            let before = world.snapshot()?;
            world.submit_step(queries)?;
            world.restore(&before);
            world.submit_step(queries)?;
            world.snapshot()?;
            world.finish_step()?;
        }
    }
    assert!(!world.has_step_in_flight());
    assert_eq!(world.changes().is_empty(), world.events().is_empty());
    Ok(world.changes())
}

/// Calls that are allowed while a step is in flight, and that must leave it as it is.
fn make_idle_calls(world: &mut World, queries: &[Query]) {
    for id in world.scene().objects().collect::<Vec<_>>() {
        world.move_object(id, world.scene().placement(id).unwrap()).unwrap();
    }
    world.evaluate(queries).unwrap();
    assert_eq!(world.step(queries), Err(Error::StepInFlight));
}

impl Call {
    pub fn make(&self, world: &mut World) -> Result<Answer> {
        let nothing = |()| Answer::Nothing;
        let events = |changes: &Changes| Answer::Events(changes.to_vec());
        match self.clone() {
            Self::SetSeed(seed) => {
                world.set_seed(seed);
                Ok(Answer::Nothing)
            }
            Self::SetBudget(budget) => world.set_budget(budget).map(nothing),
            Self::AddGraph(graph) => world.add_graph(graph).map(Answer::GraphId),
            Self::RemoveGraph(id) => world.remove_graph(id).map(Answer::Graph),
            Self::AddObject(graph, at) => world.add_object(graph, at).map(Answer::ObjectId),
            Self::MoveObject(id, at) => world.move_object(id, at).map(nothing),
            Self::SetLayers(id, layers) => world.set_layers(id, layers).map(nothing),
            Self::SetAnchors(id, fragments) => world.set_anchors(id, fragments).map(nothing),
            Self::SetInvulnerable(id, is_on) => world.set_invulnerable(id, is_on).map(nothing),
            Self::SetUserData(id, data) => world.set_user_data(id, data).map(nothing),
            Self::RemoveObject(id) => world.remove_object(id).map(nothing),
            Self::SetMaterial(own) => world.set_material(own).map(nothing),
            Self::SetGraphMaterial(id, own) => world.set_graph_material(id, own).map(nothing),
            Self::SetObjectMaterial(id, own) => world.set_object_material(id, own).map(nothing),
            Self::SetBondMaterial(id, bond, own) => {
                world.set_bond_material(id, bond, own).map(nothing)
            }
            Self::AddLink(link) => world.add_link(link).map(Answer::LinkId),
            Self::RemoveLink(id) => world.remove_link(id).map(Answer::Link),
            Self::DamageBond(id, bond, damage) => world.damage_bond(id, bond, damage).map(nothing),
            Self::Sever(id, bond) => world.sever(id, bond).map(nothing),
            Self::ReportForce(joint, force) => world.report_force(joint, force).map(nothing),
            Self::RemoveFragment(id, at) => world.remove_fragment(id, at).map(nothing),
            Self::SetGravity(gravity) => world.set_gravity(gravity).map(nothing),
            Self::SetStressSettings(own) => world.set_stress_settings(own).map(nothing),
            Self::SetTimeStep(seconds) => {
                world.set_time_step(seconds).map(|()| Answer::Number(Some(world.time_step())))
            }
            Self::ApplyImpulse(id, impulse) => world.apply_impulse(id, impulse).map(nothing),
            Self::Unsolved => Ok(Answer::Number(Some(world.unsolved().count() as f32))),
            Self::ApplyForce(id, force) => world.apply_force(id, force).map(nothing),
            Self::SetSafetyFactor(id, factor) => {
                world.set_safety_factor(id, factor).map(|scale| Answer::Number(Some(scale)))
            }
            Self::Stress(id) => {
                let stress = world.stress(id);
                assert!(world.stresses(&[id, id]) == stress.clone().map(|own| vec![own; 2]));
                stress.map(Answer::Stress)
            }
            Self::Utilisation(id) => world.utilisation(id).map(Answer::Number),
            Self::Step(queries) => step(world, &queries).map(events),
            Self::StepWith(queries) => world.step_with(&queries, policy).map(events),
            Self::Evaluate(queries) => {
                world.evaluate(&queries).map(|hits| Answer::Hits(hits.iter().collect()))
            }
            Self::CastRays(rays) => world.cast_rays(&rays).map(|met| Answer::RayHits(met.to_vec())),
            Self::Exposures(ends) => {
                let blast = |&[at, _]: &[_; 2]| Query::radial(at, 1.0, 9.0).with_penetration(2.0);
                let blasts = Vec::from_iter(ends.iter().map(blast));
                let hitboxes = Vec::from_iter(ends.iter().map(|&[_, at]| Hitbox::sphere(at, 0.5)));
                world.exposures(&blasts, &hitboxes).map(|found| Answer::Exposures(found.to_vec()))
            }
            Self::IsIntact(id, bond) => world.is_intact(id, bond).map(Answer::Flag),
            Self::FragmentHolder(id, at) => world.fragment_holder(id, at).map(Answer::Holder),
            Self::BondHolder(id, bond) => world.bond_holder(id, bond).map(Answer::Holder),
            Self::Damage(id, bond) => world.damage(id, bond).map(Answer::Damage),
            Self::Contents(id) => world.contents(id).map(|all| Answer::Islands(vec![all])),
            Self::Islands(id) => world.islands(id).map(Answer::Islands),
            Self::Material(id) => world.material(id).map(Answer::Material),
            Self::FragmentMaterial(id, at) => world.fragment_material(id, at).map(Answer::Material),
            Self::BondMaterial(id, bond) => world.bond_material(id, bond).map(Answer::Material),
            Self::DamagedBonds(id) => {
                let damaged = world.damaged_bonds(id);
                assert_eq!(world.snapshot()?.damaged_bonds(id), damaged);
                damaged.map(Answer::DamagedBonds)
            }
            Self::AttachmentNear(id, to) => world.attachment_near(id, to).map(Answer::Attachment),
            Self::Link(id) => world.link(id).map(Answer::Link),
            Self::StateHash => world.state_hash().map(Answer::Hash),
            Self::Save => world.save().map(Answer::Save),
            Self::LoadDamaged(bytes) => world.load(&bytes).map(nothing),
            Self::ApplyCorrupt(bytes) => world.apply_packet(&bytes).map(events),
        }
    }

    /// Of a call that succeeds.
    pub fn effect(&self) -> Effect {
        use Call::*;
        match self {
            AddGraph(_)
            | RemoveGraph(_)
            | AddObject(..)
            | MoveObject(..)
            | SetLayers(..)
            | SetAnchors(..)
            | SetInvulnerable(..)
            | SetUserData(..)
            | RemoveObject(_)
            | SetMaterial(_)
            | SetGraphMaterial(..)
            | SetObjectMaterial(..)
            | SetBondMaterial(..)
            | SetGravity(_)
            | AddLink(_)
            | RemoveLink(_) => Effect::Shared,
            SetSeed(_) | SetBudget(_) | DamageBond(..) | Sever(..) | ReportForce(..) | Step(_)
            | StepWith(_) | RemoveFragment(..) | SetStressSettings(_) | ApplyForce(..)
            | ApplyImpulse(..) | SetTimeStep(_) | SetSafetyFactor(..) => Effect::Owner,
            Evaluate(_) | IsIntact(..) | Damage(..) | Contents(_) | Islands(_) | Material(_)
            | AttachmentNear(..) | Link(_) | StateHash | Save | LoadDamaged(_)
            | FragmentHolder(..) | BondHolder(..) | ApplyCorrupt(_) | FragmentMaterial(..)
            | BondMaterial(..) | DamagedBonds(_) | CastRays(_) | Stress(_) | Utilisation(_)
            | Unsolved | Exposures(_) => Effect::None,
        }
    }

    /// The queries, if it is a step.
    pub fn step(&self) -> Option<&[Query]> {
        match self {
            Self::Step(queries) | Self::StepWith(queries) => Some(queries),
            _ => None,
        }
    }

    pub fn name(&self) -> String {
        format!("{self:?}").chars().take_while(char::is_ascii_alphabetic).collect()
    }
}
