//! The section of a save that holds rubble.

use super::bytes::{Reader, Stored, Writer};
use crate::rubble::tick::PackedLanding;
use crate::rubble::{Rubble, StoredPiece, StoredRubble};
use crate::state::{Setting, State};
use crate::{PackedRubble, Result, RubbleSource};

/// The field must be up to date.
pub(super) fn write(out: &mut Writer, state: &State, rubble: &Rubble) {
    let StoredRubble { now, clock, placements, pieces, shattering } = rubble.store(state.scene());
    out.put((state.rubble.settings, (now, clock)));
    out.list(&placements);
    out.list(&pieces);
    out.list(&shattering);
}

/// The rubble is made from this once gravity has been read too.
pub(super) fn read(input: &mut Reader, state: &mut State) -> Result<StoredRubble> {
    let setting = Setting::Rubble(input.take()?);
    setting.validate()?;
    state.set(&setting)?;
    let ((now, clock), (placements, pieces)) = input.take()?;
    Ok(StoredRubble { now, clock, placements, pieces, shattering: input.take()? })
}

impl Stored for StoredPiece {
    fn put(&self, out: &mut Writer) {
        let RubbleSource { object, graph, fragment, scale, material_id } = self.source;
        out.put(((object, graph), (fragment, (scale, material_id))));
        out.put((self.birth, self.end));
        out.bytes(bytemuck::bytes_of(&self.packed));
    }

    fn take(input: &mut Reader) -> Result<Self> {
        let ((object, graph), (fragment, (scale, material_id))) = input.take()?;
        let (birth, end) = input.take()?;
        let packed = bytemuck::pod_read_unaligned(input.bytes(size_of::<PackedRubble>())?);
        let source = RubbleSource { object, graph, fragment, scale, material_id };
        Ok(Self { source, birth, end, packed })
    }
}

impl Stored for PackedLanding {
    fn put(&self, out: &mut Writer) {
        out.bytes(bytemuck::bytes_of(self));
    }

    fn take(input: &mut Reader) -> Result<Self> {
        input.bytes(size_of::<Self>()).map(bytemuck::pod_read_unaligned)
    }
}
