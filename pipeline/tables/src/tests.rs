use census_model::{Timestamp, columns, layout};

use super::*;

columns! {
    #[derive(Clone, Default)]
    pub struct Sample {
        pub text: Option<String>,
        pub number: Option<u32>,
        pub flag: Option<bool>,
        pub time: Option<Timestamp>,
        pub list: Option<Vec<String>>,
    }
}

fn full(text: &str) -> Sample {
    let time = Some(Timestamp::from_millis(1500));
    Sample {
        text: Some(text.into()),
        number: Some(7),
        flag: Some(true),
        time,
        list: Some(vec!["=a".into(), String::new()]),
    }
}

fn content(rows: &[Sample]) -> Content {
    let mut hasher = ContentHasher::new(&Sample::columns());
    rows.iter().for_each(|row| hasher.push(&row.cells()));
    hasher.finish()
}

#[test]
fn a_file_has_the_content_of_its_own_rows_and_of_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.parquet");
    let mut rows = vec![full("a\0b"); 20_001];
    rows.extend([Sample::default(), Sample { list: Some(Vec::new()), ..full("") }]);
    for rows in [&[][..], &rows] {
        write(rows, &path).unwrap();
        assert_eq!(read_content(&path, rows.len() as u64).unwrap(), content(rows));
    }
    let written = content(&rows);
    rows[20_002].text = None;
    assert_eq!(written.difference_from(&content(&rows)).unwrap(), "its column text differs from the rows");
    assert!(read_content(&path, 5).unwrap_err().to_string().contains("20003 rows, not 5"));
}

#[test]
fn a_full_disk_is_named_wherever_the_writer_meets_it() {
    for (format, rows) in [(Format::Parquet, 0), (Format::Parquet, 30_000), (Format::Csv, 1)] {
        let mut writer = Writer::create(Path::new("/dev/full"), Sample::columns(), format).unwrap();
        let pushed = (0..rows).try_for_each(|row| writer.push(full(&row.to_string()).cells()));
        let error = pushed.and_then(|()| writer.finish()).unwrap_err();
        assert!(error.is_disk_full(), "{format} with {rows} rows: {error}");
    }
}

#[test]
fn no_text_in_a_csv_starts_a_formula_or_ends_its_field() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    let mut writer = Writer::create(&path, Sample::columns(), Format::Csv).unwrap();
    for text in ["=1+1", " @SUM(A1)", "\tx", "a\0\"b\";=1", ""] {
        writer.push(Sample { text: Some(text.into()), ..Sample::default() }.cells()).unwrap();
    }
    writer.push(full("a").cells()).unwrap();
    writer.finish().unwrap();
    let expected = "text,number,flag,time,list\n\"'=1+1\",,,,\n\"' @SUM(A1)\",,,,\n\"'\tx\",,,,\n\
        \"a\u{fffd}\"\"b\"\";=1\",,,,\n\"\",,,,\n\"a\",7,true,1970-01-01T00:00:01.500Z,\"[\"\"=a\"\",\"\"\"\"]\"\n";
    assert_eq!(std::fs::read_to_string(path).unwrap(), expected);
}

#[test]
fn every_column_is_described_and_every_table_of_text_is_known_as_one() {
    for kind in census_kinds::ALL {
        for table in Table::all(*kind) {
            assert_eq!(layout::is_text_table(&table.parquet_file()), !Table::of_rows(*kind).contains(&table));
            assert!(table.columns().iter().all(|column| !column.about.is_empty()), "{table:?}");
        }
    }
}
