//! The save format.

mod bytes;
mod first_statics;
pub(super) mod fragment_sets;
pub(super) mod graph;
mod material;
mod read;
mod rubble;
mod sections;
pub(super) mod statics;
pub(super) mod write;

use std::collections::HashMap;

pub(crate) use bytes::{Reader, Writer};
use graph::hash_of;
use xxhash_rust::xxh3::xxh3_64;

use crate::limits::require_within;
use crate::math::float_mode;
use crate::scene::SharedGraph;
use crate::{Error, Graph, Result, World};

const MAGIC: &[u8; 8] = b"SHOCKSAV";
const VERSION: u32 = 2;

impl World {
    /// The whole state, graphs included, as versioned and checksummed bytes.
    ///
    /// # Errors
    /// It would be past the [limit](crate::Limits::file_bytes) at which [`Self::load`] refuses it.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.write_save(&HashMap::new(), true)
    }

    /// A [save](Self::save) for a world that has graphs already. It holds only the
    /// [hash](Graph::content_hash) of each graph for which `is_known` is true.
    ///
    /// ```
    /// # use shockfront::{Backend, Engine, Error, Graph, World};
    /// # let [mut server, mut client] = [0; 2].map(|_| World::new(Engine::new(Backend::Cpu).unwrap()));
    /// let rock = Graph::new([[0.0; 3]], [])?;
    /// server.add_graph(rock.clone())?;
    /// let save = server.save_without_graphs(|_| true)?;
    /// assert_eq!(client.load(&save), Err(Error::MissingGraph(rock.content_hash())));
    /// client.load_with_graphs(&save, [&rock])?;
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::save`].
    pub fn save_without_graphs(&mut self, is_known: impl FnMut(u64) -> bool) -> Result<Vec<u8>> {
        self.write_save(&self.hashes_of_known(is_known), true)
    }

    /// [`Self::save_without_graphs`] for a remote copy that joins late. It leaves out rubble and the
    /// damage of intact bonds, which packets do not need and which are most of a fought-over world.
    ///
    /// # Errors
    /// As for [`Self::save`].
    pub fn save_for_copy(&mut self, is_known: impl FnMut(u64) -> bool) -> Result<Vec<u8>> {
        self.write_save(&self.hashes_of_known(is_known), false)
    }

    /// By slot.
    fn hashes_of_known(&self, mut is_known: impl FnMut(u64) -> bool) -> HashMap<usize, u64> {
        let coarsest = self.scene().graphs.iter().filter(|(_, shared)| shared.coarser.is_none());
        let hashes = coarsest.map(|(key, shared)| (key.index as usize, hash_of(shared)));
        hashes.filter(|&(_, hash)| is_known(hash)).collect()
    }

    fn write_save(&mut self, left_out: &HashMap<usize, u64>, is_whole: bool) -> Result<Vec<u8>> {
        float_mode::require_default()?;
        self.complete_step()?;
        let mut pieces = Writer::default();
        if let Some(run) = self.rubble.as_mut().filter(|_| is_whole) {
            rubble::write(&mut pieces, &self.state, run.fetched(&mut self.engine));
        }
        let (state, engine, mut step) = self.settled()?;
        let families =
            state.scene().objects.iter().filter_map(|(_, object)| state.family_and_graph(object));
        step.store.fetch(engine, families.filter(|_| is_whole));
        let most = state.scene().limits().file_bytes;
        let mut out = Writer(MAGIC.to_vec());
        out.put(VERSION);
        write::state(&mut out, state, is_whole.then_some(&step.store), &pieces.0, left_out, most);
        out.put(xxh3_64(&out.0));
        require_within("file_bytes", out.0.len(), most)?;
        Ok(out.0)
    }

    /// Replaces the whole state with a save's. The world keeps its engine and its limits, and gives
    /// up a step in flight. A graph that the save only names is taken from those that the world has.
    ///
    /// # Errors
    /// The bytes are not a save, are of a newer version, are truncated or altered, go past the
    /// limits, or name a [missing graph](Error::MissingGraph). The world is then unchanged.
    pub fn load(&mut self, save: &[u8]) -> Result<()> {
        self.read_save(save, &[])
    }

    /// [`Self::load`], which also looks among these graphs for those that the save only names.
    /// The world keeps them until the next such call, for packets that add objects of them.
    ///
    /// # Errors
    /// As for [`Self::load`].
    pub fn load_with_graphs<'a>(
        &mut self,
        save: &[u8],
        graphs: impl IntoIterator<Item = &'a Graph>,
    ) -> Result<()> {
        let given: Vec<_> = graphs.into_iter().cloned().map(SharedGraph::new).collect();
        self.read_save(save, &given)?;
        self.copy_graphs.library = given;
        Ok(())
    }

    fn read_save(&mut self, save: &[u8], given: &[SharedGraph]) -> Result<()> {
        float_mode::require_default()?;
        let limits = *self.scene().limits();
        require_within("file_bytes", save.len(), limits.file_bytes)?;
        let refuse = |cause: &str| Error::invalid("save", cause);
        let mut input =
            Reader(save.strip_prefix(MAGIC).ok_or_else(|| refuse("it is not a shockfront save"))?);
        let version: u32 = input.take().map_err(|error| error.within("save"))?;
        if !(1..=VERSION).contains(&version) {
            return Err(refuse(&format!(
                "version {version} is unknown: this reads 1 to {VERSION}"
            )));
        }
        let intact =
            |(_, sum): &(&[u8], &[u8; 8])| xxh3_64(&save[..save.len() - 8]).to_le_bytes() == **sum;
        let (body, _) = (input.0.split_last_chunk().filter(intact))
            .ok_or_else(|| refuse("its checksum is wrong: it is truncated or altered"))?;
        let snapshot = {
            // Graphs are hashed only until the one that is wanted turns up.
            let in_scene = self.scene().graphs.iter().map(|(_, shared)| shared);
            let all = in_scene.chain(given).chain(&self.copy_graphs.library);
            let mut unseen = graph::by_hash(all);
            let mut seen = HashMap::new();
            let library = &mut |wanted| {
                while !seen.contains_key(&wanted) {
                    seen.extend([unseen.next()?]);
                }
                seen.get(&wanted).cloned()
            };
            read::snapshot(Reader(body), version, limits, library).map_err(|e| e.within("save"))?
        };
        let settings = self.rubble_settings();
        self.restore(&snapshot);
        // A server needs no rubble of its own for its clients to have some.
        self.state.rubble.settings = self.rubble_settings().or(settings);
        self.follow_rubble_settings();
        self.copy_graphs.forget_handles();
        // Another level has other sizes of graph.
        self.step.get().shrink();
        Ok(())
    }
}
