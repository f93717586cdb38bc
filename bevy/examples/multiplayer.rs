//! A server and a client, over UDP on the loopback interface with renet: `cargo run --example multiplayer`.
//! The two systems are all that a transport needs.

use std::net::UdpSocket;
use std::time::{Duration, SystemTime};

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::Channel;
use bevy_shockfront::prelude::*;
use renet::DefaultChannel::{ReliableOrdered, Unreliable};
use renet::{RenetClient, RenetServer, ServerEvent};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication,
    ServerConfig,
};

const PROTOCOL: u64 = 1;

#[derive(Resource)]
struct Listener(RenetServer, NetcodeServerTransport);

#[derive(Resource)]
struct Connection(RenetClient, NetcodeClientTransport);

fn serve(
    listener: ResMut<Listener>,
    mut server: ResMut<DestructionServer>,
    time: Res<Time<Real>>,
) -> Result {
    let Listener(renet, transport) = listener.into_inner();
    renet.update(time.delta());
    transport.update(time.delta(), renet)?;
    while let Some(event) = renet.get_event() {
        match event {
            ServerEvent::ClientConnected { client_id } => server.connect(client_id),
            ServerEvent::ClientDisconnected { client_id, .. } => server.disconnect(client_id),
        }
    }
    for client in renet.clients_id() {
        while let Some(bytes) = renet.receive_message(client, ReliableOrdered) {
            if server.receive(client, &bytes).is_err() {
                renet.disconnect(client);
            }
        }
    }
    for message in server.outgoing() {
        let channel =
            if message.channel == Channel::Reliable { ReliableOrdered } else { Unreliable };
        renet.send_message(message.client, channel, message.bytes);
    }
    transport.send_packets(renet);
    Ok(())
}

fn follow(
    connection: ResMut<Connection>,
    mut client: ResMut<DestructionClient>,
    time: Res<Time<Real>>,
) -> Result {
    let Connection(renet, transport) = connection.into_inner();
    renet.update(time.delta());
    transport.update(time.delta(), renet)?;
    if !renet.is_connected() {
        return Ok(());
    }
    for channel in [ReliableOrdered, Unreliable].map(u8::from) {
        while let Some(bytes) = renet.receive_message(channel) {
            // It asks for whatever it then lacks.
            _ = client.receive(&bytes).inspect_err(|error| warn!("{error}"));
        }
    }
    client.outgoing().for_each(|bytes| renet.send_message(ReliableOrdered, bytes));
    Ok(transport.send_packets(renet)?)
}

/// Both sides spawn the same level.
fn app(plugin: ShockfrontPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, PhysicsPlugins::default(), plugin));
    app.finish();
    let tower = Destructible::shape(Fracture::cuboid([0.6, 3.0, 0.6]).with_pieces(40));
    app.world_mut().spawn((tower.with_anchors_below(-3.0), Transform::from_xyz(0.0, 3.0, 0.0)));
    app.world_mut().spawn((RigidBody::Static, Collider::half_space(Vec3::Y)));
    app
}

fn main() -> Result {
    let (socket, current_time) =
        (UdpSocket::bind("127.0.0.1:0")?, SystemTime::UNIX_EPOCH.elapsed()?);
    let (server_addr, protocol_id) = (socket.local_addr()?, PROTOCOL);
    let config = ServerConfig {
        current_time,
        max_clients: 8,
        protocol_id,
        public_addresses: vec![server_addr],
        authentication: ServerAuthentication::Unsecure,
    };
    let mut server = app(ShockfrontPlugin::default().as_server());
    let listener =
        Listener(RenetServer::new(default()), NetcodeServerTransport::new(config, socket)?);
    server.insert_resource(listener).add_systems(Update, serve);

    let login =
        ClientAuthentication::Unsecure { protocol_id, client_id: 1, server_addr, user_data: None };
    let transport =
        NetcodeClientTransport::new(current_time, login, UdpSocket::bind("127.0.0.1:0")?)?;
    let mut client = app(ShockfrontPlugin::default().as_client());
    client
        .insert_resource(Connection(RenetClient::new(default()), transport))
        .add_systems(Update, follow);

    let mut play_until = |blast: Option<Blast>, is_done: fn(&mut World, &World) -> bool| {
        server.world_mut().write_message_batch(blast);
        (0..3000).any(|_| {
            server.update();
            client.update();
            std::thread::sleep(Duration::from_millis(10));
            is_done(client.world_mut(), server.world())
        })
    };
    let has_joined = play_until(None, |client, _| {
        client.resource::<DestructionClient>().is_synchronised()
            && client.query::<&DestructibleBody>().iter(client).count() == 1
    });
    let blast = Blast::new(Vec3::new(-0.7, 2.5, 0.0), 2.0, 60_000.0).with_impulse(9000.0);
    let has_fallen = play_until(Some(blast), |client, server| {
        let hashes = [&*client, server].map(|side| side.resource::<Destruction>().structure_hash());
        let mut pieces = client.query_filtered::<&Position, With<PieceOf>>();
        hashes[0] == hashes[1]
            && pieces.iter(client).map(|at| at.y).reduce(f32::max).is_some_and(|y| y < 3.5)
    });
    if !(has_joined && has_fallen) {
        return Err("the client did not follow".into());
    }
    println!("The tower fell on the client as on the server.");
    Ok(())
}
