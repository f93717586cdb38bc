//! A server and its clients, through renet and a link that loses and delays its datagrams.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::{Backend, Material};
use bevy_shockfront::{Channel, Error};
use renet::{DefaultChannel, RenetClient, RenetServer};

use crate::game::*;

struct Client {
    game: Game,
    connection: RenetClient,
    level: [Entity; 2],
    /// The sizes of the reliable messages that it has been sent.
    sizes: Vec<usize>,
    /// Whether to flip a bit in the next of them.
    corrupts: bool,
}

struct Match {
    server: Game,
    level: [Entity; 2],
    connections: RenetServer,
    clients: Vec<Client>,
    /// Each with when it arrives, its client, and whether it is for the server.
    datagrams: Vec<(u32, usize, bool, Vec<u8>)>,
    /// In percent.
    loss: u64,
    random: u64,
    now: u32,
}

fn game(plugin: ShockfrontPlugin, offset: f32) -> (Game, [Entity; 2]) {
    let mut game = Game::of(plugin, add_assets).grounded();
    let tower = Destructible::shape(Fracture::cuboid([0.6, 3.0, 0.6]).with_pieces(40));
    let tower = (tower.with_anchors_below(-3.0), Transform::from_xyz(10.0 + offset, 3.0, 0.0));
    let level = [game.spawn(large_wall(Material::BRICK, 0.2)), game.spawn(tower)];
    (game, level)
}

impl Match {
    fn new(loss: u64) -> Self {
        let (server, level) = game(on(Backend::Cpu).as_server(), 0.0);
        let connections = RenetServer::new(default());
        Self {
            server,
            level,
            connections,
            clients: vec![],
            datagrams: vec![],
            loss,
            random: 1,
            now: 0,
        }
    }

    fn join(&mut self) {
        let id = self.clients.len() as u64;
        self.connections.add_connection(id);
        self.server.world_mut().resource_mut::<DestructionServer>().connect(id);
        let mut connection = RenetClient::new(default());
        connection.set_connected();
        // Another machine may round the level's transforms differently.
        let (game, level) = game(on(Backend::Cpu).as_client(), 1e-5);
        self.clients.push(Client { game, connection, level, sizes: vec![], corrupts: false });
    }

    fn post(&mut self, client: usize, is_for_server: bool, datagrams: Vec<Vec<u8>>) {
        for bytes in datagrams {
            self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (luck, delay) = ((self.random >> 33) % 100, 4 + (self.random >> 62) as u32);
            if luck >= self.loss {
                self.datagrams.push((self.now + delay, client, is_for_server, bytes));
            }
        }
    }

    fn play(&mut self, steps: u32) {
        (0..steps).for_each(|_| self.step());
    }

    fn step(&mut self) {
        let time = Duration::from_secs(1) / STEPS_PER_SECOND;
        self.now += 1;
        for (_, at, is_for_server, bytes) in self.datagrams.extract_if(.., |it| it.0 <= self.now) {
            match is_for_server {
                true => self.connections.process_packet_from(&bytes, at as u64).unwrap(),
                false => self.clients[at].connection.process_packet(&bytes),
            }
        }
        self.connections.update(time);
        self.server.update();
        let mut server = self.server.world_mut().resource_mut::<DestructionServer>();
        for message in server.outgoing() {
            let is_reliable = message.channel == Channel::Reliable;
            assert!(is_reliable || message.bytes.len() <= 1200);
            let channel = if is_reliable {
                DefaultChannel::ReliableOrdered
            } else {
                DefaultChannel::Unreliable
            };
            self.connections.send_message(message.client, channel, message.bytes);
        }
        for (id, Client { game, connection, sizes, corrupts, .. }) in (0..).zip(&mut self.clients) {
            while let Some(bytes) =
                self.connections.receive_message(id, DefaultChannel::ReliableOrdered)
            {
                server.receive(id, &bytes).unwrap();
            }
            connection.update(time);
            let mut client = game.world_mut().resource_mut::<DestructionClient>();
            while let Some(bytes) = connection.receive_message(DefaultChannel::ReliableOrdered) {
                let (mut bytes, is_bad) = (bytes.to_vec(), std::mem::take(corrupts));
                bytes[2] ^= u8::from(is_bad);
                assert_eq!(client.receive(&bytes).is_err(), is_bad);
                sizes.push(bytes.len());
            }
            while let Some(bytes) = connection.receive_message(DefaultChannel::Unreliable) {
                client.receive(&bytes).unwrap();
            }
            client
                .outgoing()
                .for_each(|it| connection.send_message(DefaultChannel::ReliableOrdered, it));
            game.update();
        }
        for at in 0..self.clients.len() {
            let down = self.connections.get_packets_to_send(at as u64).unwrap();
            let up = self.clients[at].connection.get_packets_to_send();
            self.post(at, false, down);
            self.post(at, true, up);
        }
    }

    /// Holes the wall, and cuts the tower's top off.
    fn attack(&mut self) {
        let world = self.server.world_mut();
        world.write_message(Blast::new(Vec3::new(0.0, 2.0, 0.5), 1.2, 6000.0));
        world.write_message(
            Blast::new(Vec3::new(9.3, 2.5, 0.0), 2.0, 60_000.0).with_impulse(9000.0),
        );
        world.write_message(Shot::new(Vec3::new(2.5, 1.0, 5.0), Vec3::new(2.5, 1.0, -5.0), 100.0));
    }

    #[track_caller]
    fn assert_agreed(&mut self) {
        let bodies = |game: &mut Game| {
            let all = game.all::<DestructibleBody>();
            let body = |it| (game.object(it), game.fragments(it), game.center(it));
            let mut all = Vec::from_iter(all.into_iter().map(body));
            all.sort_by_key(|body| body.0);
            all
        };
        let expected = bodies(&mut self.server);
        for Client { game, .. } in &mut self.clients {
            assert_eq!(
                game.destruction().structure_hash(),
                self.server.destruction().structure_hash()
            );
            let found = bodies(game);
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(&expected) {
                assert_eq!((found.0, &found.1), (expected.0, &expected.1));
                assert_near(found.2, expected.2, 0.005);
            }
            assert_eq!(game.errors(), []);
        }
    }
}

#[test]
fn clients_agree_with_their_server_through_loss_and_delay_however_late_they_join() {
    let mut game = Match::new(15);
    game.join();
    game.play(STEPS_PER_SECOND);
    game.attack();
    game.play(STEPS_PER_SECOND);
    game.join();
    // The second client lacks both of these, and is sent their graphs.
    let built = || (cubes(3), Transform::from_xyz(-10.0, 0.5, 0.0));
    game.server.spawn(built());
    let rock = || (RigidBody::Static, Collider::sphere(1.0), Transform::from_xyz(0.0, 0.0, 20.0));
    game.server.spawn(rock());
    game.clients[0].game.spawn(rock());
    game.clients[0].game.spawn(built());
    game.play(STEPS_PER_SECOND);
    game.server.world_mut().write_message(shatter(Vec3::X * -12.0).with_penetration(9.0));
    game.play(STEPS_PER_SECOND);
    game.clients[1].game.spawn(built());
    game.play(5 * STEPS_PER_SECOND);
    game.assert_agreed();

    assert!(game.server.has::<Pieces>(game.level[1]) && game.clients[1].sizes[0] < 3000);
    let first = &mut game.clients[0].game;
    assert_eq!(first.heard::<BondBroken>().len(), game.server.heard::<BondBroken>().len());
    assert!(!first.heard::<BondCracked>().is_empty() && !first.heard::<RubbleLanded>().is_empty());
    assert!(!first.heard::<HardContact>().is_empty());
    let (own, servers) = (first.heard::<ShotTraced>(), game.server.heard::<ShotTraced>());
    assert_eq!((own[0].stop, own[0].entries[0].material), (servers[0].stop, Material::BRICK));
    first.check();
}

#[test]
fn a_falling_piece_moves_smoothly_on_a_client_and_keeps_its_entity() {
    let mut game = Match::new(0);
    game.join();
    let row = || (cubes(2), RigidBody::Static, Transform::from_xyz(30.0, 40.0, 0.0));
    game.server.spawn(row());
    let row = game.clients[0].game.spawn(row());
    game.play(STEPS_PER_SECOND);
    game.server.world_mut().write_message(shatter(Vec3::new(30.0, 40.0, 0.0)));
    game.play(STEPS_PER_SECOND / 2);
    let piece = game.clients[0].game.get::<Pieces>(row)[0];
    let heights = Vec::from_iter((0..STEPS_PER_SECOND).map(|_| {
        game.step();
        game.clients[0].game.center(piece).y
    }));
    let falls = Vec::from_iter(heights.windows(2).map(|pair| pair[0] - pair[1]));
    assert!(
        falls.windows(2).all(|it| it[0] > 0.0 && (it[1] / it[0] - 1.0).abs() < 0.4),
        "{falls:?}"
    );
    game.clients[0].game.world_mut().resource_mut::<DestructionClient>().resynchronise();
    game.play(STEPS_PER_SECOND / 2);
    assert_eq!(**game.clients[0].game.get::<Pieces>(row), [piece]);
}

#[test]
fn a_client_refuses_bad_bytes_and_catches_up_after_them_a_rollback_or_an_edit_of_its_own() {
    let mut game = Match::new(0);
    game.join();
    game.play(STEPS_PER_SECOND / 2);
    let whole = Checkpoint::take(game.server.world_mut()).unwrap();
    game.attack();
    game.clients[0].corrupts = true;
    game.play(6 * STEPS_PER_SECOND);
    game.assert_agreed();
    whole.restore(game.server.world_mut()).unwrap();
    game.play(STEPS_PER_SECOND);
    game.assert_agreed();

    let Client { game: client, level, .. } = &mut game.clients[0];
    assert_eq!(
        (client.fragments(level[0]).len(), whole.restore(client.world_mut())),
        (120, Err(Error::OnClient))
    );
    let object = client.object(level[0]);
    client.destruction().remove_object(object).unwrap();
    game.play(STEPS_PER_SECOND);
    assert_eq!(game.clients[0].game.errors().len(), 1);
    game.assert_agreed();
}

#[test]
fn no_altered_message_is_taken_and_none_with_a_right_checksum_panics() {
    let ((mut server, _), (mut client, _)) =
        (game(on(Backend::Cpu).as_server(), 0.0), game(on(Backend::Cpu).as_client(), 0.0));
    client.step(2);
    let join = client.world_mut().resource_mut::<DestructionClient>().outgoing().next().unwrap();
    let mut side = server.world_mut().resource_mut::<DestructionServer>();
    assert_eq!(side.receive(1, &join), Err(Error::NotConnected(1)));
    side.connect(1);
    assert_eq!(side.receive(1, &join[1..]), Err(Error::BadMessage));
    side.receive(1, &join).unwrap();
    server.send(Blast::new(Vec3::new(9.3, 2.5, 0.0), 2.0, 60_000.0));
    server.step(8);
    let sent = server.world_mut().resource_mut::<DestructionServer>().outgoing();
    let sent = Vec::from_iter(sent.map(|message| message.bytes));
    for (position, message) in sent.iter().enumerate() {
        for at in (0..message.len() - 4).step_by(1 + message.len() / 8) {
            let (mut side, mut altered) =
                (client.world_mut().resource_mut::<DestructionClient>(), message.clone());
            altered[at] ^= 0x55;
            assert!(side.receive(&altered).is_err() && side.receive(&message[..at]).is_err());
            let (body, sum) = altered.split_last_chunk_mut().unwrap();
            *sum = (xxhash_rust::xxh3::xxh3_64_with_seed(body, 0x0101) as u32).to_le_bytes();
            side.delay = 0;
            sent[..position].iter().for_each(|earlier| side.receive(earlier).unwrap());
            _ = side.receive(&altered);
            client.step(if position < 4 { 4 } else { 1 });
        }
    }
    let mut side = client.world_mut().resource_mut::<DestructionClient>();
    sent.iter().for_each(|message| side.receive(message).unwrap());
    client.step(16);
    assert_eq!(client.destruction().structure_hash(), server.destruction().structure_hash());
}
