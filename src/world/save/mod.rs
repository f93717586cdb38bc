//! The save format, and the hashes that are taken of it.

mod bytes;
mod read;
mod write;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::limits::require_within;
use crate::{Error, Result, World};
use bytes::{Reader, Writer};
use write::Detail;

const MAGIC: &[u8; 8] = b"SHOCKSAV";
const VERSION: u32 = 1;

impl World {
    /// The whole state, graphs included, as versioned and checksummed bytes.
    ///
    /// # Errors
    /// As for [`Self::snapshot`].
    pub fn save(&mut self) -> Result<Vec<u8>> {
        let mut out = Writer(MAGIC.to_vec());
        out.put(VERSION);
        write::state(&mut out, &self.state, self.store.settle(&mut self.engine)?, Detail::Save);
        out.put(xxh3_64(&out.0));
        Ok(out.0)
    }

    /// Replaces the whole state with a save's. The world keeps its engine and its limits.
    ///
    /// # Errors
    /// The bytes are not a save, are of a newer version, are truncated or altered, or go past the
    /// limits. The world is then unchanged.
    pub fn load(&mut self, save: &[u8]) -> Result<()> {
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
        self.adopt(snapshot);
        Ok(())
    }

    /// A hash of all that a save holds, the same on every backend and machine: for desync checks
    /// between worlds that take the same steps.
    ///
    /// # Errors
    /// As for [`Self::snapshot`].
    pub fn state_hash(&mut self) -> Result<u64> {
        let mut out = Writer(Xxh3::new());
        write::state(&mut out, &self.state, self.store.settle(&mut self.engine)?, Detail::Hash);
        Ok(out.0.digest())
    }

    /// A hash of only the objects, their fragments and their broken bonds: for desync checks with a
    /// copy that follows by [`Self::apply`], and so has no partial damage. It reads nothing from a GPU.
    pub fn structure_hash(&self) -> u64 {
        let mut out = Writer(Xxh3::new());
        for (key, object) in self.state.scene.objects.iter() {
            out.put(key);
            write::structure(&mut out, object);
        }
        out.0.digest()
    }
}
