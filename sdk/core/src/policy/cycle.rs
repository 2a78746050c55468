use caseless::Caseless;
use pergola_wire::ParticipantId;
use std::collections::VecDeque;

/// Short messages such as "ok" repeat without meaning a loop.
const MIN_CHARS: usize = 16;
const KEY_CHARS: usize = 64;
const WINDOW: usize = 5;

/// The openings of a room's last few messages, which tell when a sender repeats itself.
#[derive(Clone, Debug, Default)]
pub struct Recent(VecDeque<(ParticipantId, String)>);

impl Recent {
    pub fn push(&mut self, sender: &ParticipantId, content: &str) {
        if let Some(key) = key(content) {
            if self.0.len() == WINDOW {
                self.0.pop_front();
            }
            self.0.push_back((sender.clone(), key));
        }
    }

    pub(super) fn repeats(&self, sender: &ParticipantId, content: &str) -> bool {
        key(content).is_some_and(|key| self.0.iter().any(|earlier| earlier.0 == *sender && earlier.1 == key))
    }
}

fn key(content: &str) -> Option<String> {
    content.chars().nth(MIN_CHARS - 1)?;
    Some(content.chars().take(KEY_CHARS).default_case_fold().collect())
}
