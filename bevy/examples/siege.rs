//! A minute's fight over 50 houses, on a server with two clients, of which one joins late. Its last line is JSON.
//!
//! `cargo run --release --example siege [HOUSES [SECONDS]]`

mod town;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::ObjectId;
use town::{RATE, Record, Town, mean};

/// In metres: how near a client's bodies must end to the server's.
const TOLERANCE: f32 = 0.05;
const MAX_SECONDS_TO_SETTLE: u32 = 30;

struct Client {
    app: App,
    /// The size of each message that it was sent.
    sizes: Vec<usize>,
}

/// Hands over the messages both ways, and updates the clients. `multiplayer.rs` has a real transport.
fn exchange(server: &mut App, clients: &mut [Client]) -> Result {
    let mut server = server.world_mut().resource_mut::<DestructionServer>();
    for message in server.outgoing() {
        let Client { app, sizes } = &mut clients[message.client as usize];
        app.world_mut().resource_mut::<DestructionClient>().receive(&message.bytes)?;
        sizes.push(message.bytes.len());
    }
    for (id, Client { app, .. }) in (0..).zip(clients) {
        app.update();
        for bytes in app.world_mut().resource_mut::<DestructionClient>().outgoing() {
            server.receive(id, &bytes)?;
        }
    }
    Ok(())
}

fn join(town: &Town, server: &mut App, clients: &mut Vec<Client>) {
    let mut app = town.app(ShockfrontPlugin::default().as_client());
    app.world_mut().resource_mut::<DestructionSettings>().waits_for_models = true;
    server.world_mut().resource_mut::<DestructionServer>().connect(clients.len() as u64);
    clients.push(Client { app, sizes: Vec::new() });
}

/// Its object, fragments and centre of mass.
type Body = (ObjectId, Vec<u32>, Vec3);

fn bodies(app: &mut App) -> Vec<Body> {
    let mut all =
        app.world_mut().query::<(&DestructibleBody, &Position, &Rotation, &CenterOfMass)>();
    let all = all.iter(app.world());
    let mut all = Vec::from_iter(all.map(|(body, at, turn, center)| {
        (body.object(), body.fragments().to_vec(), at.0 + turn.0 * center.0)
    }));
    all.sort_by_key(|body| body.0);
    all
}

fn agrees(server: &mut App, client: &mut App) -> bool {
    let hash = |app: &App| app.world().resource::<Destruction>().structure_hash();
    hash(server) == hash(client) && are_alike(&bodies(server), &bodies(client))
}

fn are_alike(ours: &[Body], theirs: &[Body]) -> bool {
    let mut pairs = ours.iter().zip(theirs);
    ours.len() == theirs.len()
        && pairs.all(|(a, b)| (a.0, &a.1) == (b.0, &b.1) && a.2.distance(b.2) < TOLERANCE)
}

fn main() -> Result {
    let town = Town::from_arguments()?;
    let mut server = town.app(ShockfrontPlugin::default().as_server());
    let (mut clients, mut record) = (Vec::new(), Record::default());
    town.settle(&mut server);
    join(&town, &mut server, &mut clients);
    for step in 0..town.steps {
        if step == town.steps * 3 / 4 {
            join(&town, &mut server, &mut clients);
        }
        town.attack(server.world_mut(), step);
        record.update(&mut server);
        exchange(&mut server, &mut clients)?;
    }
    let bytes_per_second =
        clients[0].sizes.iter().sum::<usize>() * RATE as usize / town.steps as usize;

    // Clients show a moving body a few steps late, so they are compared once a second has moved none.
    for _ in 0..MAX_SECONDS_TO_SETTLE {
        let before = bodies(&mut server);
        for _ in 0..RATE {
            server.update();
            exchange(&mut server, &mut clients)?;
        }
        if are_alike(&before, &bodies(&mut server)) {
            break;
        }
    }
    let clients_agree = clients.iter_mut().all(|client| agrees(&mut server, &mut client.app));
    let rubble =
        server.world().resource::<Destruction>().rubble_slots().map_or(0, |all| all.count());
    let ruin = Town::place(town.houses / 2);
    let left =
        bodies(&mut server).into_iter().filter(|body| body.2.xz().distance(ruin.xz()) < 10.0);
    let (fragments, height) =
        left.map(|body| (body.1.len(), body.2.y)).max_by_key(|it| it.0).unwrap_or_default();
    println!(
        "{rubble} pieces of rubble. The largest part of the ruin has {fragments} fragments, {height:.1} m up."
    );
    let summary = serde_json::json!({
        "most_entities": record.most_entities,
        "most_awake_bodies": record.most_awake_bodies,
        "mean_tick_ms": mean(&record.ticks_ms),
        "worst_tick_ms": record.ticks_ms.iter().copied().fold(0.0, f64::max),
        "bytes_per_second": bytes_per_second,
        "join_bytes": Vec::from_iter(clients.iter().map(|client| client.sizes.first())),
        "clients_agree": clients_agree,
    });
    println!("{summary}");
    if clients_agree { Ok(()) } else { Err("a client differs from the server".into()) }
}
