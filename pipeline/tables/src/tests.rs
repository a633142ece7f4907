use census_model::row::Skip;

use super::*;

#[test]
fn a_full_disk_is_named_wherever_the_writer_meets_it() {
    struct Disk {
        free_bytes: usize,
    }

    impl io::Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.free_bytes = self.free_bytes.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let rows = folder.path().join("rows.gz");
    let row = NotAttempted { rank: 1, endpoint: "e".into(), host: "h".into(), reason: Skip::OptedOut, cohort: None };
    files::write_rows(&rows, [row]).unwrap();
    let size = Table::NotAttempted.entry(&rows).unwrap().bytes as usize;
    for free_bytes in (0..size).step_by(7) {
        let error = Table::NotAttempted.encode(&rows, &mut Disk { free_bytes }, Path::new("table")).unwrap_err();
        assert!(error.is_disk_full(), "with {free_bytes} bytes free: {error}");
    }
}

#[test]
fn a_table_matches_its_own_rows_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let rows = folder.path().join("rows.gz");
    let path = folder.path().join("table.parquet");
    let write_rows = |count: u32, last| {
        let reason = |rank| if rank == count { last } else { Skip::OptedOut };
        let row =
            |rank| NotAttempted { rank, endpoint: "e".into(), host: "h".into(), reason: reason(rank), cohort: None };
        files::write_rows(&rows, (1..=count).map(row)).unwrap();
    };
    for count in [0, BATCH_ROWS as u32 + 2] {
        write_rows(count, Skip::OptedOut);
        assert_eq!(Table::NotAttempted.write(&rows, &path).unwrap(), Table::NotAttempted.entry(&rows).unwrap());
        Table::NotAttempted.compare(&rows, &path).unwrap();
    }
    write_rows(BATCH_ROWS as u32 + 2, Skip::HfSpace);
    assert!(Table::NotAttempted.compare(&rows, &path).unwrap_err().to_string().contains("column reason differs"));
    write_rows(5, Skip::OptedOut);
    assert!(Table::NotAttempted.compare(&rows, &path).unwrap_err().to_string().contains("20002 rows, not 5"));
}
