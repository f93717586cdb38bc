//! A query as a level file spells it.

use serde::Deserialize;

use super::json::not_null;
use super::object_id;
use super::whole::Whole;
use crate::math::vector::Vec3;
use crate::{Falloff, Query, Region};

#[derive(Deserialize)]
#[serde(try_from = "QueryFields")]
pub(super) struct QueryEntry(pub Query);

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Radial,
    Capsule,
    Directional,
    SweptTriangle,
    SweptQuad,
    Spread,
    Shot,
}

/// Flat, because serde reads a tagged enum through `f64`, and rounding twice can miss the nearest `f32`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a query")]
struct QueryFields {
    kind: Kind,
    object: Option<Whole>,
    layers: Option<Whole>,
    #[serde(default, with = "not_null")]
    above: Option<f32>,
    #[serde(default, with = "not_null")]
    damage: Option<f32>,
    #[serde(default, with = "not_null")]
    penetration: Option<f32>,
    fragments: Option<bool>,
    #[serde(default, with = "not_null")]
    impulse: Option<f32>,
    center: Option<Vec3>,
    origin: Option<Vec3>,
    direction: Option<Vec3>,
    point: Option<Vec3>,
    a: Option<Vec3>,
    b: Option<Vec3>,
    c: Option<Vec3>,
    d: Option<Vec3>,
    min_radius: Option<f32>,
    max_radius: Option<f32>,
    stop_at_broken: Option<bool>,
}

impl QueryFields {
    /// Takes the fields that the kind uses, and leaves the others.
    fn take_region(&mut self) -> Result<Region, String> {
        macro_rules! take {
            ($field:ident) => {
                self.$field.take().ok_or(concat!("missing field `", stringify!($field), "`"))?
            };
        }
        let mut band = || -> Result<Falloff, String> {
            Ok(Falloff { min_radius: take!(min_radius), max_radius: take!(max_radius) })
        };
        Ok(match self.kind {
            Kind::Radial => Region::Radial { center: take!(center), falloff: band()? },
            Kind::Capsule => Region::Capsule { a: take!(a), b: take!(b), falloff: band()? },
            Kind::Directional => Region::Directional {
                origin: take!(origin),
                direction: take!(direction),
                falloff: band()?,
            },
            Kind::SweptTriangle => {
                Region::SweptTriangle { corners: [take!(a), take!(b), take!(c)] }
            }
            Kind::SweptQuad => {
                Region::SweptQuad { corners: [take!(a), take!(b), take!(c), take!(d)] }
            }
            Kind::Shot => Region::Shot { a: take!(a), b: take!(b) },
            Kind::Spread => Region::Spread {
                point: take!(point),
                falloff: band()?,
                stop_at_broken: self.stop_at_broken.take().unwrap_or(false),
            },
        })
    }

    fn left_over(&self) -> Option<&'static str> {
        macro_rules! first_present {
            ($($field:ident)*) => {
                None$(.or(self.$field.map(|_| stringify!($field))))*
            };
        }
        first_present!(center origin direction point a b c d min_radius max_radius stop_at_broken)
    }
}

impl TryFrom<QueryFields> for QueryEntry {
    type Error = String;

    fn try_from(mut fields: QueryFields) -> Result<Self, String> {
        let plain = Query::from(fields.take_region()?);
        if let Some(field) = fields.left_over() {
            return Err(format!("this kind of query has no field `{field}`"));
        }
        let query = Query {
            object: fields.object.map(|object| object_id(object.0)),
            layers: fields.layers.map_or(plain.layers, |layers| layers.0),
            above: fields.above.unwrap_or(plain.above),
            damage: fields.damage.unwrap_or(plain.damage),
            penetration: fields.penetration,
            fragments: fields.fragments.unwrap_or(plain.fragments),
            impulse: fields.impulse.unwrap_or(plain.impulse),
            ..plain
        };
        query.validate().map_err(|error| error.to_string())?;
        Ok(Self(query))
    }
}
