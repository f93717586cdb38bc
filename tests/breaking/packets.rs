//! A copy that follows by packets takes the right one, and refuses any other by name.

mod forgery;

use forgery::{empty_world, history, seal, try_forged};
use shockfront::{Error, PacketError, World};

const VERSION_1: &[u8] = include_bytes!("../fixtures/version-1.packets");
const VERSION_2: &[u8] = include_bytes!("../fixtures/version-2.packets");

#[track_caller]
fn assert_refused(copy: &mut World, packet: &[u8], why: PacketError) {
    let before = copy.state_hash();
    assert_eq!(copy.apply_packet(packet), Err(Error::Packet(why)));
    assert_eq!(copy.state_hash(), before);
}

/// A fixture's packets, each of which ends in its checksum.
fn packets_in(mut bytes: &[u8]) -> Vec<&[u8]> {
    let is_sealed = |packet: &[u8]| seal(packet[..packet.len() - 4].to_vec()) == packet;
    let next = || bytes.split_off(..(5..=bytes.len()).find(|&len| is_sealed(&bytes[..len]))?);
    std::iter::from_fn(next).collect()
}

#[test]
fn the_packets_of_every_version_give_the_owner_s_steps() {
    let history = history();
    for fixture in [VERSION_1, VERSION_2] {
        let ([mut copy, mut current], packets) =
            ([0; 2].map(|_| empty_world()), packets_in(fixture));
        copy.restore(&history[0].0);
        current.restore(&history[0].0);
        assert!(packets.len() >= 4);
        for (packet, (_, own)) in packets.into_iter().zip(&history) {
            let (actual, expected) =
                (copy.apply_packet(packet).unwrap(), current.apply_packet(own).unwrap());
            assert!(
                actual == expected && actual.cracks() == expected.cracks() && !actual.is_empty()
            );
            assert_eq!(copy.state_hash(), current.state_hash());
        }
    }
}

#[test]
fn the_packets_of_version_2_keep_their_bytes() {
    let packets = Vec::from_iter(history().into_iter().flat_map(|own| own.1));
    assert!(packets == VERSION_2, "a change to the format needs a new version");
}

#[test]
fn a_packet_that_is_lost_repeated_or_for_another_world_is_refused_and_the_right_one_applies() {
    let (history, mut copy) = (history(), empty_world());
    let [first, second] = [0, 1].map(|at| &history[at].1);
    copy.restore(&history[0].0);
    assert_refused(&mut copy, second, PacketError::Missing { expected: 0, found: 1 });
    copy.apply_packet(first).unwrap();
    assert_refused(&mut copy, first, PacketError::Repeated { expected: 1, found: 0 });

    let good = copy.snapshot().unwrap();
    copy.set_seed(1);
    assert_refused(&mut copy, second, PacketError::OtherWorld);
    copy.restore(&good);
    copy.remove_object(copy.scene().objects().last().unwrap()).unwrap();
    assert_refused(&mut copy, second, PacketError::OtherWorld);

    copy.restore(&good);
    history[1..3].iter().for_each(|own| _ = copy.apply_packet(&own.1).unwrap());
    let mut owner = empty_world();
    owner.restore(&history[3].0);
    assert_eq!(copy.structure_hash(), owner.structure_hash());
}

#[test]
fn a_truncated_or_altered_packet_is_corrupt_and_a_newer_one_is_named() {
    let ((before, packet), mut copy) = (history().remove(1), empty_world());
    copy.restore(&before);
    for at in 0..packet.len() {
        assert_refused(&mut copy, &packet[..at], PacketError::Corrupt);
        let mut altered = packet.clone();
        altered[at] ^= 1 << (at % 8);
        assert_refused(&mut copy, &altered, PacketError::Corrupt);
    }
    assert_refused(&mut copy, &seal(vec![3]), PacketError::UnknownVersion(3));
}

#[test]
fn a_forged_packet_with_a_good_checksum_is_refused_or_leaves_a_sound_world() {
    let (mut world, mut outcomes) = (empty_world(), [0; 2]);
    for (before, packet) in history() {
        let body = &packet[..packet.len() - 4];
        assert!(try_forged(&mut world, &before, body.to_vec()));
        for bit in 0..8 * body.len() {
            let mut forged = body.to_vec();
            forged[bit / 8] ^= 1 << (bit % 8);
            outcomes[usize::from(try_forged(&mut world, &before, forged))] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[cfg(all(feature = "author", feature = "level"))]
#[test]
fn a_grenade_in_the_district_takes_at_most_two_bytes_a_broken_bond() {
    use shockfront::{Backend, Region};

    let level = shockfront::level::Standard::District.generate(0).unwrap();
    let (mut owner, mut copy) =
        (level.world(crate::support::engine(Backend::Cpu)).unwrap(), empty_world());
    owner.record_packets(true).unwrap();
    let save = owner.save_without_graphs(|_| true).unwrap();
    assert!(save.len() < 4096, "{} bytes", save.len());
    copy.load_with_graphs(&save, [&level.graphs[0].graph]).unwrap();
    let queries = level.frames[0].queries.iter();
    for grenade in queries.filter(|own| matches!(own.region, Region::Radial { .. })) {
        let bonds = owner.step(&[*grenade]).unwrap().broken_bond_count();
        let packet = owner.packet().unwrap();
        assert!(packet.len() <= 2 * bonds, "{} bytes for {bonds} bonds", packet.len());
        assert!(copy.apply_packet(&packet).unwrap() == owner.events());
    }
}
