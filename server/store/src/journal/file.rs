//! The journal's file: a ring with a line for each record, which is its checksum, its number and its rows.
//!
//! A line that is torn, partly overwritten or of another database fails its checksum, and is passed over.

use siphasher::sip::SipHasher13;
use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const RING_BYTES: usize = 4 * 1024 * 1024;
/// With these two limits, a write never reaches a record that is still needed.
pub const LARGEST_RECORD_BYTES: usize = RING_BYTES / 4;
pub const MOST_NEEDED_BYTES: usize = RING_BYTES / 2;
/// What a line has at most beside its rows.
const FRAMING_BYTES: usize = 40;
const QUICK_WRITE: Duration = Duration::from_millis(1);

/// One commit.
#[derive(Debug, PartialEq)]
pub struct Record {
    pub number: i64,
    /// JSON, which has no line end in it.
    pub rows: String,
}

impl Record {
    pub fn size(&self) -> usize {
        self.rows.len() + FRAMING_BYTES
    }

    /// Part of the stored format.
    fn checksum(&self, key: i64) -> u64 {
        let mut hasher = SipHasher13::new_with_keys(key as u64, self.number as u64);
        hasher.write(self.rows.as_bytes());
        hasher.finish()
    }

    fn parse(line: &[u8], key: i64) -> Option<Self> {
        let (checksum, rest) = str::from_utf8(line).ok()?.split_once(' ')?;
        let (number, rows) = rest.split_once(' ')?;
        let record = Self { number: number.parse().ok()?, rows: rows.to_owned() };
        (u64::from_str_radix(checksum, 16) == Ok(record.checksum(key))).then_some(record)
    }
}

pub struct Ring {
    file: File,
    key: i64,
    offset: usize,
    /// How often it has come back to its start since [`Self::is_renewed`].
    laps: usize,
    /// Its offset then.
    asked_at: usize,
    last_write: Duration,
}

impl Ring {
    /// Discards what the file held.
    pub fn create(path: &Path, key: i64) -> io::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).truncate(true).open(path)?;
        // A file's name is on disk only once its folder is.
        #[cfg(unix)]
        File::open(std::path::absolute(path)?.with_file_name(""))?.sync_all()?;
        Ok(Self { file, key, offset: 0, laps: 0, asked_at: 0, last_write: Duration::MAX })
    }

    /// Returns once the record is on disk.
    pub fn write(&mut self, record: &Record) -> io::Result<()> {
        let start = Instant::now();
        let mut line = Vec::with_capacity(record.size());
        writeln!(line, "{:x} {} {}", record.checksum(self.key), record.number, record.rows)?;
        if self.offset + line.len() > RING_BYTES {
            self.file.set_len(self.offset as u64)?;
            self.file.rewind()?;
            self.offset = 0;
            self.laps += 1;
        }
        self.file.write_all(&line)?;
        self.offset += line.len();
        self.file.sync_data()?;
        self.last_write = start.elapsed();
        Ok(())
    }

    /// Goes by the last write.
    pub fn is_quick(&self) -> bool {
        self.last_write < QUICK_WRITE
    }

    pub fn emptied(mut self) -> io::Result<Self> {
        self.file.set_len(0)?;
        self.file.rewind()?;
        Ok(Self { offset: 0, laps: 0, asked_at: 0, ..self })
    }

    /// Whether nothing is left of what it held when this was last asked.
    pub fn is_renewed(&mut self) -> bool {
        let laps = std::mem::take(&mut self.laps);
        let asked_at = std::mem::replace(&mut self.asked_at, self.offset);
        self.offset == 0 || laps > 1 || (laps == 1 && self.offset >= asked_at)
    }
}

pub fn path_beside(database: &Path) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push("-recent");
    path.into()
}

/// Empty if there is no such file.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    or_missing(fs::read(path))
}

pub fn remove(path: &Path) -> io::Result<()> {
    or_missing(fs::remove_file(path))
}

/// The whole records in a file's content, in order.
pub fn records(content: &[u8], key: i64) -> Vec<Record> {
    let lines = content.split(|byte| *byte == b'\n');
    let mut records = Vec::from_iter(lines.filter_map(|line| Record::parse(line, key)));
    records.sort_by_key(|record| record.number);
    records
}

fn or_missing<T: Default>(outcome: io::Result<T>) -> io::Result<T> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_is_pinned_and_a_torn_or_foreign_line_is_no_record() {
        let line = b"157da6172331ce5d 2 [[\"a b\"]]\n";
        let record = Record { number: 2, rows: "[[\"a b\"]]".into() };
        assert_eq!(format!("{:x}", record.checksum(7)), "157da6172331ce5d");
        assert_eq!(records(line, 7), [record]);
        assert_eq!(records(line, 8), []);
        for length in 0..line.len() - 1 {
            assert_eq!(records(&line[..length], 7), []);
        }
    }

    #[test]
    fn it_is_renewed_only_when_nothing_is_left_of_what_it_held() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ring");
        let mut ring = Ring::create(&path, 7).unwrap();
        let mut verdicts = Vec::new();
        for (letter, records) in [(b'P', 2), (b'Q', 3), (b'R', 4), (b'S', 1), (b'T', 9)] {
            for _ in 0..records {
                ring.write(&Record { number: 1, rows: char::from(letter).to_string().repeat(1_000_000) }).unwrap();
            }
            let has_older = read(&path).unwrap().iter().any(|byte| (b'P'..letter).contains(byte));
            verdicts.push((ring.is_renewed(), has_older));
        }
        assert_eq!(verdicts, [(false, false), (false, true), (true, false), (false, true), (true, false)]);
    }

    #[test]
    fn the_ring_keeps_all_that_may_be_unsettled_whatever_the_sizes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ring");
        let mut ring = Ring::create(&path, 7).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut unsettled = Vec::new();
        for number in 1..=12 {
            let record = Record { number, rows: "x".repeat(random.usize(..=LARGEST_RECORD_BYTES - FRAMING_BYTES)) };
            ring.write(&record).unwrap();
            unsettled.push(record);
            while unsettled.iter().map(Record::size).sum::<usize>() > MOST_NEEDED_BYTES {
                unsettled.remove(0);
            }
            let content = read(&path).unwrap();
            assert!(content.len() <= RING_BYTES);
            assert!(records(&content, 7).ends_with(&unsettled), "after record {number}");
        }
    }
}
