//! Which calls the model accepts, and what each does to it and must return.

use std::collections::BTreeMap;

use shockfront::{
    Attachment, Error, Exposure, Force, Graph, GraphId, Hits, Joint, Material, ObjectId, Placement,
    Query, Region, Toughness,
};

use super::call::{Answer, Call, policy};
use super::model::{Model, Object, summary};
use crate::support::scenes::distance;

fn is_amount(value: f32) -> bool {
    value.is_finite() && value >= 0.0
}

pub fn is_material(material: &Material) -> bool {
    let toughness = match material.toughness {
        Some(Toughness::PerBond(value) | Toughness::PerArea(value)) => value,
        _ => 0.0,
    };
    let Material { max_force, crush, tension, shear, resistance, .. } = *material;
    [Some(toughness), max_force, crush, tension, shear, resistance]
        .iter()
        .flatten()
        .all(|&own| own >= 0.0)
        && [material.threshold, material.density, material.friction]
            .into_iter()
            .flatten()
            .all(is_amount)
}

fn is_placement(placement: &Placement) -> bool {
    placement.translation.iter().all(|x| x.is_finite())
        && placement.scale > 0.0
        && placement.rotation != [0.0; 4]
}

impl Model {
    pub fn accepts(&self, call: &Call) -> bool {
        let has = |id: &ObjectId| self.objects.contains_key(id);
        let has_bond =
            |id, &bond: &u32| has(id) && (bond as usize) < self.graph_of(*id).bonds().len();
        let holds = |end: &Attachment| {
            has(&end.object) && self.objects[&end.object].fragments.contains(&end.fragment)
        };
        let is_query = |query: &Query| {
            let is_spread = matches!(query.region, Region::Spread { .. });
            is_amount(query.damage)
                && query.above.is_finite()
                && query.object.as_ref().map_or(!is_spread, has)
        };
        match call {
            Call::SetSeed(_) | Call::StateHash | Call::Save => true,
            Call::LoadDamaged(_) | Call::ApplyCorrupt(_) => false,
            Call::SetBudget(budget) => is_amount(budget.min_volume),
            Call::AddGraph(_) => self.graphs.len() < self.limits.graphs,
            Call::RemoveGraph(id) => {
                self.graphs.contains_key(id) && self.objects.values().all(|user| user.graph != *id)
            }
            Call::AddObject(graph, at) => {
                self.graphs.contains_key(graph)
                    && is_placement(at)
                    && self.objects.len() < self.limits.objects
            }
            Call::MoveObject(id, at) => has(id) && is_placement(at),
            Call::SetAnchors(id, anchors) => {
                has(id)
                    && anchors
                        .iter()
                        .all(|&at| (at as usize) < self.graph_of(*id).fragments().len())
            }
            Call::SetLayers(id, _)
            | Call::SetInvulnerable(id, _)
            | Call::SetUserData(id, _)
            | Call::RemoveObject(id)
            | Call::Contents(id)
            | Call::Islands(id)
            | Call::DamagedBonds(id)
            | Call::Material(id) => has(id),
            &Call::RemoveFragment(object, fragment) => holds(&Attachment { object, fragment }),
            Call::FragmentMaterial(id, at) | Call::FragmentHolder(id, at) => {
                has(id) && (*at as usize) < self.graph_of(*id).fragments().len()
            }
            Call::SetMaterial(own) => is_material(own),
            Call::SetGraphMaterial(id, own) => self.graphs.contains_key(id) && is_material(own),
            Call::SetObjectMaterial(id, own) => has(id) && is_material(own),
            Call::SetBondMaterial(id, bond, own) => has_bond(id, bond) && is_material(own),
            Call::AddLink(link) => {
                holds(&link.a) && link.b.iter().all(holds) && link.max_force >= 0.0
            }
            Call::RemoveLink(id) | Call::Link(id) => self.links.contains_key(id),
            Call::DamageBond(id, bond, amount)
            | Call::ReportForce(Joint::Bond(id, bond), amount) => {
                has_bond(id, bond) && is_amount(*amount)
            }
            Call::ReportForce(joint, force) => {
                matches!(joint, Joint::Link(id) if self.links.contains_key(id)) && is_amount(*force)
            }
            Call::Sever(id, bond)
            | Call::BondMaterial(id, bond)
            | Call::IsIntact(id, bond)
            | Call::BondHolder(id, bond)
            | Call::Damage(id, bond) => has_bond(id, bond),
            Call::AttachmentNear(id, point) => has(id) && point.iter().all(|x| x.is_finite()),
            Call::SetGravity(gravity) => gravity.iter().flatten().all(|x| x.is_finite()),
            Call::SetStressSettings(settings) => settings.push_time > 0.0,
            Call::Unsolved => true,
            Call::SetTimeStep(seconds) => *seconds > 0.0 && seconds.is_finite(),
            Call::ApplyForce(id, Force { point, force, fragment, .. })
            | Call::ApplyImpulse(id, Force { point, force, fragment, .. }) => {
                has(id)
                    && self.gravity.is_some()
                    && point.iter().chain(force).all(|x| x.is_finite())
                    && fragment
                        .is_none_or(|at| (at as usize) < self.graph_of(*id).fragments().len())
            }
            Call::SetSafetyFactor(id, factor) => {
                has(id) && self.gravity.is_some() && is_amount(*factor)
            }
            Call::Stress(id) => has(id) && self.gravity.is_some(),
            Call::Utilisation(id) => has(id),
            Call::CastRays(rays) => {
                let mut numbers = rays.iter().flat_map(|ray| ray.a.into_iter().chain(ray.b));
                rays.len() <= self.limits.queries && numbers.all(f32::is_finite)
            }
            Call::Exposures(ends) => {
                let is_finite = ends.as_flattened().as_flattened().iter().all(|x| x.is_finite());
                is_finite
                    && ends.len() <= self.limits.queries
                    && ends.len().pow(2) <= self.limits.pairs
            }
            Call::Step(queries) | Call::StepWith(queries) | Call::Evaluate(queries) => {
                queries.len() <= self.limits.queries && queries.iter().all(is_query)
            }
        }
    }

    /// Whether a call that it accepts may still be refused so. It does not count pairs or hits, or solve.
    pub fn excuses(error: &Error) -> bool {
        matches!(error, Error::Limit { name: "pairs" | "hits", .. } | Error::Unsolved(..))
            || error.to_string().contains("no scale gives it a safety factor")
    }

    /// Makes a call that succeeded, and checks its answer. `hits` are those of a step's queries.
    pub fn follow(&mut self, call: &Call, answer: &Answer, hits: &Hits) {
        match (call.clone(), answer.clone()) {
            (Call::SetBudget(budget), _) => self.budget = budget,
            (Call::SetGravity(gravity), _) => self.gravity = gravity,
            (Call::SetSafetyFactor(id, _), Answer::Number(scale)) => {
                self.object(id).material.strength_scale = scale;
            }
            (Call::AddGraph(graph), Answer::GraphId(id)) => {
                assert!(self.graphs.insert(id, (graph, Material::default())).is_none());
            }
            (Call::RemoveGraph(id), Answer::Graph(graph)) => {
                assert_eq!(self.graphs.remove(&id).unwrap().0, graph);
            }
            (Call::AddObject(graph, placement), Answer::ObjectId(id)) => {
                let object = whole(id, graph, &self.graphs[&graph].0, placement);
                assert!(self.objects.insert(id, object).is_none());
            }
            (Call::MoveObject(id, placement), _) => self.object(id).placement = placement,
            (Call::SetLayers(id, layers), _) => self.object(id).layers = layers,
            (Call::SetAnchors(id, anchors), _) => self.object(id).anchors = anchors,
            (Call::SetInvulnerable(id, is_on), _) => self.object(id).is_invulnerable = is_on,
            (Call::SetUserData(id, data), _) => self.object(id).user_data = data,
            (Call::RemoveObject(id), _) => {
                self.objects.remove(&id);
                self.links
                    .retain(|_, link| link.b.iter().chain([&link.a]).all(|end| end.object != id));
            }
            (Call::SetMaterial(own), _) => self.change(|model| model.material = own),
            (Call::SetGraphMaterial(id, own), _) => {
                self.change(|model| model.graphs.get_mut(&id).unwrap().1 = own);
            }
            (Call::SetObjectMaterial(id, own), _) => {
                self.change(|model| model.object(id).material = own)
            }
            (Call::SetBondMaterial(id, bond, own), _) => {
                let id = self.bond_holder(id, bond).unwrap_or(id);
                self.change(|model| _ = model.object(id).bond_materials.insert(bond, own));
            }
            (Call::AddLink(link), Answer::LinkId(id)) => {
                assert!(self.links.insert(id, link).is_none())
            }
            (Call::RemoveLink(id), Answer::Link(link)) => {
                assert_eq!(self.links.remove(&id), Some(link))
            }
            (Call::DamageBond(id, bond, damage), _) => {
                self.pending.damage.extend(self.bond_holder(id, bond).map(|id| (id, bond, damage)));
            }
            (Call::Sever(id, bond), _) => {
                self.pending.severed.extend(self.bond_holder(id, bond).map(|id| (id, bond)));
            }
            (Call::RemoveFragment(id, at), _) => _ = self.pending.removed.insert((id, at)),
            (Call::ReportForce(joint, force), _) => self.report_force(joint, force),
            (Call::Step(queries), Answer::Events(events)) => {
                self.step(&queries, hits, |hit| queries[hit.query].damage * hit.severity, &events);
            }
            (Call::StepWith(queries), Answer::Events(events)) => {
                self.step(&queries, hits, policy, &events)
            }
            _ => self.check_reading(call, answer),
        }
    }

    fn check_reading(&self, call: &Call, answer: &Answer) {
        match (call, answer) {
            (Call::Evaluate(queries), Answer::Hits(hits)) => {
                for hit in hits {
                    let (object, query) = (&self.objects[&hit.object], queries[hit.query]);
                    let bond = self.graph_of(hit.object).bonds()[hit.bond as usize];
                    assert!(
                        [bond.a, bond.b].iter().all(|end| object.fragments.contains(end)),
                        "{hit:?}"
                    );
                    assert!(
                        object.layers & query.layers != 0 && hit.severity >= query.above,
                        "{hit:?}"
                    );
                }
            }
            (Call::CastRays(_), Answer::RayHits(hits)) => {
                hits.iter().flatten().for_each(|hit| self.assert_has_met(hit));
            }
            (Call::Exposures(ends), Answer::Exposures(found)) => {
                for &Exposure { query, hitbox, severity, .. } in found {
                    // A buried blast moves by up to a fortieth of its radius.
                    let gap = distance(ends[query][0], ends[hitbox][1]) - 0.5;
                    assert!(severity > 0.0 && severity < (9.25 - gap.max(1.0)) / 8.0);
                }
            }
            (Call::IsIntact(id, bond), &Answer::Flag(is_intact)) => {
                assert_eq!(is_intact, self.objects[id].intact.contains_key(bond));
            }
            (Call::Damage(id, bond), &Answer::Damage(damage)) => {
                assert_eq!(damage, self.damage(*id, *bond));
            }
            (&Call::Contents(id), Answer::Islands(all)) => {
                assert_eq!(summary(&all[0]), self.contents(id))
            }
            (&Call::Islands(id), Answer::Islands(islands)) => {
                let expected = self.islands(id).into_iter().map(|island| self.summary(id, &island));
                assert_eq!(Vec::from_iter(islands.iter().map(summary)), Vec::from_iter(expected));
            }
            (&Call::Material(id), &Answer::Material(own)) => self.assert_material_is(id, own),
            (&Call::FragmentHolder(id, at), &Answer::Holder(found)) => {
                assert_eq!(found, self.fragment_holder(id, at))
            }
            (&Call::BondHolder(id, bond), &Answer::Holder(found)) => {
                assert_eq!(found, self.bond_holder(id, bond))
            }
            (&Call::FragmentMaterial(id, at), &Answer::Material(own)) => {
                assert_eq!(own, self.material_of_fragment(id, at));
            }
            (&Call::BondMaterial(id, bond), &Answer::Material(own)) => {
                assert_eq!(own, self.material_of_bond(id, bond));
            }
            (&Call::DamagedBonds(id), Answer::DamagedBonds(all)) => self.assert_damage_is(id, all),
            (&Call::AttachmentNear(id, point), &Answer::Attachment(found)) => {
                assert_eq!(found, Attachment { object: id, fragment: self.nearest(id, point) });
            }
            (Call::Link(id), Answer::Link(link)) => assert_eq!(*link, self.links[id]),
            (Call::Stress(id), Answer::Stress(stress)) => {
                let bonds = stress.bonds.iter().map(|own| &own.bond);
                assert!(bonds.eq(self.objects[id].intact.keys()), "the stressed bonds differ");
            }
            // These are only compared between worlds.
            (Call::SetSeed(_) | Call::StateHash | Call::Save, _) => {}
            (Call::SetStressSettings(_) | Call::ApplyForce(..) | Call::Utilisation(_), _) => {}
            (Call::SetTimeStep(_) | Call::ApplyImpulse(..) | Call::Unsolved, _) => {}
            _ => panic!("the model has no rule for this call"),
        }
    }

    fn report_force(&mut self, mut joint: Joint, force: f32) {
        if let Joint::Bond(id, bond) = &mut joint {
            let Some(holder) = self.bond_holder(*id, *bond) else { return };
            *id = holder;
        }
        let rating = match joint {
            Joint::Bond(id, bond) => self.material_of_bond(id, bond).max_force,
            Joint::Link(id) => Some(self.links[&id].max_force),
            other => unimplemented!("{other:?}"),
        };
        if force > rating.unwrap_or(f32::INFINITY) {
            let highest = self.pending.snapped.entry(joint).or_default();
            *highest = highest.max(force);
        }
    }

    fn nearest(&self, id: ObjectId, point: [f32; 3]) -> u32 {
        let object = &self.objects[&id];
        let point = object.placement.to_local(point);
        let squared = |&fragment: &u32| -> f64 {
            let centre = self.graph_of(id).fragments()[fragment as usize];
            (0..3).map(|axis| (f64::from(centre[axis]) - f64::from(point[axis])).powi(2)).sum()
        };
        object.fragments.iter().copied().min_by(|a, b| squared(a).total_cmp(&squared(b))).unwrap()
    }
}

fn whole(original: ObjectId, id: GraphId, graph: &Graph, placement: Placement) -> Object {
    Object {
        graph: id,
        placement,
        layers: 1,
        anchors: graph.anchors().to_vec(),
        material: Material::default(),
        bond_materials: BTreeMap::new(),
        fragments: (0..graph.fragments().len() as u32).collect(),
        intact: (0..graph.bonds().len() as u32).map(|bond| (bond, 0.0)).collect(),
        is_piece: false,
        original,
        is_invulnerable: false,
        user_data: 0,
    }
}
