//! Gathers a layer's JSON object that is printed on many lines, and reads it as a record or as text.

use super::Reader;
use crate::entries::entry::Sink;
use crate::entries::json_block::{Fit, JsonBlock};
use crate::entries::stream::{Output, Text};
use crate::format::{Depth, Line};

impl Reader {
    /// Returns whether the line was part of the layer's open block.
    pub(super) fn add_to_block(&mut self, index: usize, line: &[u8], out: &mut Output<impl Sink>) -> bool {
        let Some(block) = &mut self.layers.all[index].block else { return false };
        let fit = block.offer(line, self.shared.longest_entry);
        if fit != Fit::Outside {
            block.end = self.shared.now();
        }
        if fit != Fit::Inside {
            self.close_block(index, out);
        }
        fit != Fit::Outside
    }

    pub(super) fn close_block(&mut self, index: usize, out: &mut Output<impl Sink>) {
        let Some(block) = self.layers.all[index].block.take() else { return };
        let (end, last_time) = block.end;
        // If it was never closed, the lines since its last have nothing to do with it.
        let later_outer = std::mem::replace(&mut self.layers.all[index].stream.outer, block.outer.clone());
        let later_time = std::mem::replace(&mut self.shared.timeline.last, last_time);
        self.read_block(index, &block, out);
        self.layers.all[index].stream.outer = later_outer;
        if end < self.shared.position.start {
            self.shared.timeline.last = later_time;
        }
    }

    fn read_block(&mut self, index: usize, block: &JsonBlock, out: &mut Output<impl Sink>) {
        let line = block.on_one_line();
        let kind = self.shared.parser.classify(&line, Depth::Everything);
        let stream = &mut self.layers.all[index].stream;
        // Under a line of text, an object is more often the data that the line speaks of.
        let is_record = match &kind {
            Line::Head(head) if stream.is_open_ended() => head.time.is_some() && !head.level_at.is_empty(),
            // One that was never closed could end at any later line, and would then be out of its writer's order.
            Line::Wrapped(_) => block.is_closed(),
            Line::Other => false,
            _ => true,
        };
        if is_record {
            return self.dispatch(index, &kind, Text::apart(&line), &block.origin, out);
        }
        for (number, line) in block.lines().enumerate() {
            if number == 0 {
                stream.take(&Line::Other, Text::apart(line), &block.origin, &mut self.shared, out);
            } else {
                stream.append(Text::apart(line), out.run, self.shared.longest_entry);
            }
        }
    }
}
