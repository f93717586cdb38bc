//! Sixteen pieces of rubble tumbling side by side.

use std::ops::{Add, Mul, Neg, Shl, Shr, Sub};

use fearless_simd::{Level, dispatch, prelude::*};

use crate::rubble::fixed::Integer;
use crate::rubble::tick::Rules;
use crate::rubble::tumble::{self, Body, Contact, Plane};
use crate::rubble::{CORNERS, PackedRubble, Shape};

pub(super) const LANES: usize = 16;

type Row = [i32; LANES];

/// As many lanes as the processor has. Wider ones would take minutes to compile for those with few.
#[derive(Clone, Copy)]
struct Vector<S: Simd>(S::i32s);

macro_rules! operators {
    ($($name:ident $method:ident($other:ty $(, $field:tt)?);)*) => {$(
        impl<S: Simd> $name<$other> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: $other) -> Self {
                Self(self.0.$method(other$(.$field)?))
            }
        }
    )*};
}
operators! { Add add(Self, 0); Sub sub(Self, 0); Mul mul(Self, 0); Shl shl(u32); Shr shr(u32); }

impl<S: Simd> Neg for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Integer for Vector<S> {
    #[inline(always)]
    fn of(self, value: i32) -> Self {
        Self(S::i32s::splat(self.0.token(), value))
    }

    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    fn if_positive(self, then: Self) -> Self {
        Self((-self.0 >> 31) & then.0)
    }

    /// A float division is within one of so small a quotient, and the remainder says which way.
    #[inline(always)]
    fn over(self, Self(divisor): Self) -> Self {
        let sign = self.0 >> 31;
        let size = (self.0 ^ sign) - sign;
        let guess: S::i32s = (size.to_float::<S::f32s>() / divisor.to_float::<S::f32s>()).to_int();
        let left = size - guess * divisor;
        let quotient = guess + (left >> 31) - ((divisor - left - 1) >> 31);
        Self((quotient ^ sign) - sign)
    }
}

/// Pieces by component. Lanes that are not set keep their last numbers, whose results mean nothing.
#[derive(Default)]
pub(super) struct Group {
    bodies: Body<Row>,
    planes: Plane<Row>,
    corners: [Row; CORNERS],
    contacts: Contact<Row>,
}

impl Group {
    #[inline]
    pub(super) fn set_body(&mut self, lane: usize, piece: &PackedRubble) {
        let bodies = &mut self.bodies;
        for axis in 0..3 {
            bodies.velocity[axis][lane] = piece.velocity[axis].into();
            bodies.spin[axis][lane] = piece.spin[axis].into();
        }
        (0..4).for_each(|part| bodies.rotation[part][lane] = piece.rotation[part].into());
        bodies.radius[lane] = piece.radius();
    }

    #[inline]
    pub(super) fn set_plane(&mut self, lane: usize, plane: &Plane<i32>, shape: &Shape) {
        let planes = &mut self.planes;
        (0..3).for_each(|axis| planes.normal[axis][lane] = plane.normal[axis]);
        (planes.distance[lane], planes.friction[lane]) = (plane.distance, plane.friction);
        (planes.restitution[lane], planes.drag[lane]) = (plane.restitution, plane.drag);
        self.corners.iter_mut().zip(shape).for_each(|(row, &corner)| row[lane] = corner);
    }

    #[inline]
    pub(super) fn store_body(&self, lane: usize, piece: &mut PackedRubble) {
        for axis in 0..3 {
            piece.velocity[axis] = self.bodies.velocity[axis][lane] as i16;
            piece.spin[axis] = self.bodies.spin[axis][lane] as i16;
        }
        (0..4).for_each(|part| piece.rotation[part] = self.bodies.rotation[part][lane] as i16);
    }

    #[inline]
    pub(super) fn contact(&self, lane: usize) -> Contact<i32> {
        Contact { clearance: self.contacts.clearance[lane], impact: self.contacts.impact[lane] }
    }

    #[inline(never)]
    pub(super) fn turn(&mut self, level: Level, rules: &Rules) {
        dispatch!(level, simd => self.turn_with(simd, rules));
    }

    #[inline(never)]
    pub(super) fn collide(&mut self, level: Level, rules: &Rules) {
        dispatch!(level, simd => self.collide_with(simd, rules));
    }

    #[inline(always)]
    fn turn_with<S: Simd>(&mut self, simd: S, rules: &Rules) {
        for first in (0..LANES).step_by(S::i32s::LEN) {
            let mut bodies = self.load_bodies(simd, first);
            tumble::turn(&mut bodies, rules);
            self.store_bodies(&bodies, first);
        }
    }

    #[inline(always)]
    fn collide_with<S: Simd>(&mut self, simd: S, rules: &Rules) {
        for first in (0..LANES).step_by(S::i32s::LEN) {
            let Plane { normal, distance, friction, restitution, drag } = self.planes;
            let [distance, friction, restitution, drag] =
                load(simd, &[distance, friction, restitution, drag], first);
            let planes =
                Plane { normal: load(simd, &normal, first), distance, friction, restitution, drag };
            let (mut bodies, corners) =
                (self.load_bodies(simd, first), load(simd, &self.corners, first));
            let Contact { clearance, impact } =
                tumble::collide(&mut bodies, &corners, &planes, rules);
            store(&[clearance], std::array::from_mut(&mut self.contacts.clearance), first);
            store(&[impact], std::array::from_mut(&mut self.contacts.impact), first);
            self.store_bodies(&bodies, first);
        }
    }

    #[inline(always)]
    fn load_bodies<S: Simd>(&self, simd: S, first: usize) -> Body<Vector<S>> {
        let Body { velocity, spin, rotation, radius } = &self.bodies;
        Body {
            velocity: load(simd, velocity, first),
            spin: load(simd, spin, first),
            rotation: load(simd, rotation, first),
            radius: load(simd, &[*radius], first)[0],
        }
    }

    #[inline(always)]
    fn store_bodies<S: Simd>(&mut self, bodies: &Body<Vector<S>>, first: usize) {
        store(&bodies.velocity, &mut self.bodies.velocity, first);
        store(&bodies.spin, &mut self.bodies.spin, first);
        store(&bodies.rotation, &mut self.bodies.rotation, first);
    }
}

#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, rows: &[Row; N], first: usize) -> [Vector<S>; N] {
    let mut vectors = [Vector(S::i32s::splat(simd, 0)); N];
    for (vector, row) in vectors.iter_mut().zip(rows) {
        vector.0 = S::i32s::from_slice(simd, &row[first..first + S::i32s::LEN]);
    }
    vectors
}

#[inline(always)]
fn store<S: Simd, const N: usize>(vectors: &[Vector<S>; N], rows: &mut [Row; N], first: usize) {
    for (vector, row) in vectors.iter().zip(rows) {
        vector.0.store_slice(&mut row[first..first + S::i32s::LEN]);
    }
}
