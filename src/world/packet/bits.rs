//! Numbers and lists of ids in as few bits as they need. A byte's lowest bit comes first.

use crate::{Error, PacketError, Result};

pub(super) const CORRUPT: Error = Error::Packet(PacketError::Corrupt);
pub(super) const OTHER_WORLD: Error = Error::Packet(PacketError::OtherWorld);

/// The order of a list of one id, which does not spell its own.
const LONE_ORDER: u32 = 3;
const ORDER_BITS: u32 = 5;

#[derive(Default)]
pub(super) struct BitWriter {
    pub bytes: Vec<u8>,
    len: usize,
}

pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    at: usize,
}

/// The bits of `value` in the exponential Golomb code of this order.
fn golomb_len(value: u32, order: u32) -> u64 {
    u64::from(2 * ((u64::from(value) >> order) + 1).ilog2() + 1 + order)
}

impl BitWriter {
    pub(super) fn bits(&mut self, value: u64, count: u32) {
        for bit in 0..count {
            self.bytes.resize(self.len / 8 + 1, 0);
            self.bytes[self.len / 8] |= ((value >> bit) as u8 & 1) << (self.len % 8);
            self.len += 1;
        }
    }

    pub(super) fn float(&mut self, value: f32) {
        self.bits(value.to_bits().into(), 32);
    }

    /// Small numbers are short: 0 takes one bit.
    pub(super) fn number(&mut self, value: u32) {
        self.golomb(value, 0);
    }

    pub(super) fn wide_number(&mut self, value: u64) {
        self.number((value >> 32) as u32);
        self.number(value as u32);
    }

    pub(super) fn byte_list(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u32);
        bytes.iter().for_each(|&byte| self.bits(byte.into(), u8::BITS));
    }

    /// `value` as its distance from `last`, which it then replaces.
    pub(super) fn step(&mut self, last: &mut u32, value: u32) {
        let step = value.wrapping_sub(std::mem::replace(last, value)) as i32;
        self.number((step << 1 ^ step >> 31) as u32);
    }

    /// Ids that ascend: how many, the order that suits them best, and the gap before each.
    pub(super) fn ids(&mut self, ids: impl Iterator<Item = u32>) {
        let mut next = 0;
        let gaps: Vec<u32> = ids.map(|id| id - std::mem::replace(&mut next, id + 1)).collect();
        self.number(gaps.len() as u32);
        let mut order = LONE_ORDER;
        if let Some(widest) = gaps.iter().max().filter(|_| gaps.len() > 1) {
            let len = |&order: &u32| gaps.iter().map(|&gap| golomb_len(gap, order)).sum::<u64>();
            order = (0..=(widest | 1).ilog2()).min_by_key(len).unwrap_or(0);
            self.bits(order.into(), ORDER_BITS);
        }
        gaps.iter().for_each(|&gap| self.golomb(gap, order));
    }

    /// Ids, and then something for each.
    pub(super) fn ids_with<T: Copy>(&mut self, list: &[(u32, T)], write: impl Fn(&mut Self, T)) {
        self.ids(list.iter().map(|&(id, _)| id));
        list.iter().for_each(|&(_, value)| write(self, value));
    }

    fn golomb(&mut self, value: u32, order: u32) {
        let high = (u64::from(value) >> order) + 1;
        self.bits(1 << high.ilog2(), high.ilog2() + 1);
        self.bits(high, high.ilog2());
        self.bits(value.into(), order);
    }
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub(super) fn bits(&mut self, count: u32) -> Result<u64> {
        (0..count).try_fold(0, |value, bit| {
            let byte = self.bytes.get(self.at / 8).ok_or(CORRUPT)?;
            let next = u64::from(byte >> (self.at % 8) & 1);
            self.at += 1;
            Ok(value | next << bit)
        })
    }

    pub(super) fn float(&mut self) -> Result<f32> {
        Ok(f32::from_bits(self.bits(32)? as u32))
    }

    pub(super) fn number(&mut self) -> Result<u32> {
        self.golomb(0)
    }

    pub(super) fn wide_number(&mut self) -> Result<u64> {
        Ok(u64::from(self.number()?) << 32 | u64::from(self.number()?))
    }

    pub(super) fn step(&mut self, last: &mut u32) -> Result<u32> {
        let folded = self.number()?;
        *last = last.wrapping_add(folded >> 1 ^ (folded & 1).wrapping_neg());
        Ok(*last)
    }

    /// A count, which a forged packet must not make the reader take memory for.
    pub(super) fn count(&mut self, most: usize) -> Result<u32> {
        Some(self.number()?).filter(|&count| count as usize <= most).ok_or(OTHER_WORLD)
    }

    pub(super) fn byte_list(&mut self) -> Result<Vec<u8>> {
        (0..self.number()?).map(|_| Ok(self.bits(u8::BITS)? as u8)).collect()
    }

    /// At most this many.
    pub(super) fn ids(&mut self, most: usize) -> Result<Vec<u32>> {
        let (count, mut next) = (self.count(most)?, 0_u32);
        let order = if count > 1 { self.bits(ORDER_BITS)? as u32 } else { LONE_ORDER };
        let id = |_| {
            let id = next.checked_add(self.golomb(order)?);
            next = id.and_then(|id| id.checked_add(1)).ok_or(CORRUPT)?;
            Ok(next - 1)
        };
        (0..count).map(id).collect()
    }

    /// Ids, and then something for each.
    pub(super) fn ids_with<T>(
        &mut self,
        most: usize,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<(u32, T)>> {
        self.ids(most)?.into_iter().map(|id| Ok((id, read(self)?))).collect()
    }

    /// Whether more is left than what fills the last byte.
    pub(super) fn has_whole_byte(&self) -> bool {
        self.at.div_ceil(8) < self.bytes.len()
    }

    /// Only the zeros that fill the last byte may be left.
    pub(super) fn finish(mut self) -> Result<()> {
        let padding = self.bits((self.at.next_multiple_of(8) - self.at) as u32)?;
        (padding == 0 && self.at / 8 == self.bytes.len()).then_some(()).ok_or(CORRUPT)
    }

    fn golomb(&mut self, order: u32) -> Result<u32> {
        let mut zeros = 0;
        while self.bits(1)? == 0 {
            zeros += 1;
            if zeros > 32 {
                return Err(CORRUPT);
            }
        }
        let high = (1 << zeros | self.bits(zeros)?) - 1;
        u32::try_from(high << order | self.bits(order)?).map_err(|_| CORRUPT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_steps_and_ids_read_back_at_every_size() {
        let numbers =
            Vec::from_iter((0..32).flat_map(|bit| [1 << bit, u32::MAX >> bit]).chain([0]));
        let lists = [&[][..], &[0], &[u32::MAX - 1], &[0, 1, 2], &[5, 1 << 31, u32::MAX - 1]];
        let (mut out, mut last) = (BitWriter::default(), 0);
        for &number in &numbers {
            out.number(number);
            out.step(&mut last, number);
        }
        lists.iter().for_each(|ids| out.ids(ids.iter().copied()));
        let (mut input, mut last) = (BitReader::new(&out.bytes), 0);
        for &number in &numbers {
            assert_eq!((input.number(), input.step(&mut last)), (Ok(number), Ok(number)));
        }
        lists.iter().for_each(|&ids| assert_eq!(input.ids(3).unwrap(), ids));
        assert_eq!(input.finish(), Ok(()));
    }
}
