//! Opens an envelope, joins its fragments, and reads the lines inside on their writer's layer.

use super::{Reader, lines_in, trim};
use crate::entries::entry::{Origin, Sink};
use crate::entries::stream::{Output, Text};
use crate::entries::timeline::better_time;
use crate::format::Envelope;
use crate::format::decode::{self, strip_codes};

impl Reader {
    pub(super) fn unwrap(
        &mut self,
        parent: usize,
        envelope: &Envelope,
        text: Text,
        origin: &Origin,
        out: &mut Output<impl Sink>,
    ) {
        let (head, line) = (envelope.head, text.line);
        let mut origin = Origin {
            nesting: origin.nesting + 1,
            time: better_time(head.time, origin.time).map(|time| self.shared.timeline.place(time)),
            level: head.level.or(origin.level),
            is_message: origin.is_message || envelope.is_message,
            continues_message: false,
            ..*origin
        };
        origin.envelopes.add(head.format);
        let inside = head.body.of(line);
        let Some(index) = self.layers.inside(parent, envelope, line, self.shared.position.end) else {
            return self.read_line(parent, text.part(inside), &origin, out);
        };

        let inherited = self.layers.all[parent].stream.outer.clone();
        let layer = &mut self.layers.all[index];
        match inherited {
            None if envelope.is_message => layer.stream.set_outer(head, line),
            outer => layer.stream.outer = outer,
        }
        let is_plain = || {
            self.is_run_plain && text.in_run.is_some()
                || inside.len() <= self.shared.longest_entry && !decode::has_codes(inside)
        };
        if layer.first_fragment.is_none() && decode::is_verbatim(envelope.content, inside) && is_plain() {
            return self.read_line(index, text.part(trim(inside)), &origin, out);
        }
        layer.first_fragment.get_or_insert(origin);
        let is_whole = decode::unwrap(envelope.content, inside, &mut layer.fragments);
        layer.fragments.truncate(self.shared.longest_entry + 1);
        if is_whole {
            self.read_fragments(index, out);
        } else {
            self.wake(index, out);
        }
    }

    pub(super) fn read_fragments(&mut self, index: usize, out: &mut Output<impl Sink>) {
        let Some(mut origin) = self.layers.all[index].first_fragment.take() else { return };
        let mut text = std::mem::take(&mut self.layers.all[index].fragments);
        let was_cut = text.len() > self.shared.longest_entry;
        strip_codes(&mut text);
        for line in lines_in(&text) {
            self.read_line(index, Text::apart(trim(line)), &origin, out);
            origin.part = origin.part.saturating_add(1);
            origin.continues_message = origin.is_message && (origin.continues_message || !line.is_empty());
        }
        let layer = &mut self.layers.all[index];
        if was_cut {
            layer.stream.mark_cut();
        }
        text.clear();
        text.shrink_to(4096);
        layer.fragments = text;
    }
}
