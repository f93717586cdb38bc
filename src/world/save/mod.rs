//! The save format.

mod bytes;
mod read;
mod sections;
pub(super) mod write;

use bytes::Reader;
pub(super) use bytes::Writer;
use xxhash_rust::xxh3::xxh3_64;

use crate::limits::require_within;
use crate::math::float_mode;
use crate::{Error, Result, World};

const MAGIC: &[u8; 8] = b"SHOCKSAV";
const VERSION: u32 = 1;

impl World {
    /// The whole state, graphs included, as versioned and checksummed bytes.
    ///
    /// # Errors
    /// It would be past the [limit](crate::Limits::file_bytes) at which [`Self::load`] refuses it.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        float_mode::require_default()?;
        let (state, engine, mut work) = self.settled()?;
        let families =
            state.scene.objects.iter().filter_map(|(_, object)| state.family_and_graph(object));
        work.store.fetch(engine, families);
        let most = state.scene.limits().file_bytes;
        let mut out = Writer(MAGIC.to_vec());
        out.put(VERSION);
        write::state(&mut out, state, &work.store, most);
        out.put(xxh3_64(&out.0));
        require_within("file_bytes", out.0.len(), most)?;
        Ok(out.0)
    }

    /// Replaces the whole state with a save's. The world keeps its engine and its limits, and gives
    /// up a step in flight.
    ///
    /// # Errors
    /// The bytes are not a save, are of a newer version, are truncated or altered, or go past the
    /// limits. The world is then unchanged.
    pub fn load(&mut self, save: &[u8]) -> Result<()> {
        float_mode::require_default()?;
        let limits = *self.scene().limits();
        require_within("file_bytes", save.len(), limits.file_bytes)?;
        let refuse = |cause: &str| Error::invalid("save", cause);
        let mut input =
            Reader(save.strip_prefix(MAGIC).ok_or_else(|| refuse("it is not a shockfront save"))?);
        let version: u32 = input.take().map_err(|error| error.within("save"))?;
        if version != VERSION {
            return Err(refuse(&format!("version {version} is unknown: this reads {VERSION}")));
        }
        let intact =
            |(_, sum): &(&[u8], &[u8; 8])| xxh3_64(&save[..save.len() - 8]).to_le_bytes() == **sum;
        let (body, _) = (input.0.split_last_chunk().filter(intact))
            .ok_or_else(|| refuse("its checksum is wrong: it is truncated or altered"))?;
        let snapshot =
            read::snapshot(Reader(body), limits).map_err(|error| error.within("save"))?;
        self.restore(&snapshot);
        // Another level has other sizes of graph.
        let mut work = self.work.get();
        work.store.drop_spares();
        *work.spares = Default::default();
        Ok(())
    }
}
