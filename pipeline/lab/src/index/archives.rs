//! Packs a made-up package as npm's tarball or as Python's wheel.

use std::io;

use flate2::{Compression, Crc, write::GzEncoder};

use super::MadePackage;

pub(super) fn tarball(package: &MadePackage) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let manifest = package.package_json().to_string();
    for (name, text) in [("package.json", &manifest), ("server", &package.command), ("README.md", &package.readme)] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o755);
        archive.append_data(&mut header, format!("package/{name}"), text.as_bytes())?;
    }
    archive.into_inner()?.finish()
}

pub(super) fn wheel(package: &MadePackage) -> Vec<u8> {
    let name = package.bare_name();
    let stem = format!("{}-1.0.0", name.replace('-', "_"));
    let tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n";
    let mut files = vec![
        TextFile { path: format!("{stem}.dist-info/METADATA"), text: wheel_metadata(package) },
        TextFile { path: format!("{stem}.dist-info/WHEEL"), text: tags.to_owned() },
    ];
    if !package.command.is_empty() {
        files.push(TextFile { path: format!("{stem}.data/scripts/{name}"), text: package.command.clone() });
    }
    if let Some(text) = package.manifest["module"].as_str() {
        files.push(TextFile { path: format!("{}.py", name.replace('-', "_")), text: text.to_owned() });
    }

    // RECORD lists every file and itself, here with no hash and no size.
    let record_path = format!("{stem}.dist-info/RECORD");
    let mut record = String::new();
    for file in &files {
        record.push_str(&format!("{},,\n", file.path));
    }
    record.push_str(&format!("{record_path},,\n"));
    files.push(TextFile { path: record_path, text: record });
    zip(&files)
}

fn wheel_metadata(package: &MadePackage) -> String {
    let mut metadata = format!("Metadata-Version: 2.1\nName: {}\nVersion: 1.0.0\n", package.bare_name());
    if let Some(dependencies) = package.manifest["dependencies"].as_object() {
        for name in dependencies.keys() {
            metadata.push_str(&format!("Requires-Dist: {name}\n"));
        }
    }
    for (extra, dependency) in package.manifest["extras"].as_object().into_iter().flatten() {
        let name = dependency.as_str().unwrap_or_default();
        metadata.push_str(&format!("Provides-Extra: {extra}\nRequires-Dist: {name}; extra == '{extra}'\n"));
    }
    metadata.push('\n');
    metadata.push_str(&package.readme);
    metadata
}

struct TextFile {
    path: String,
    text: String,
}

/// Version 2.0 of the ZIP format.
const ZIP_VERSION: u16 = 20;
const MADE_ON_UNIX: u16 = 3 << 8;
/// 1980-01-01, the first date that the format can hold.
const DOS_EPOCH: u16 = 0x21;
/// A regular file with mode 755, where Unix tools look for it.
const EXECUTABLE_FILE: u32 = 0o100_755 << 16;

/// A ZIP archive with no compression, and every file executable.
fn zip(files: &[TextFile]) -> Vec<u8> {
    let mut archive = Vec::new();
    let mut directory = Vec::new();
    for file in files {
        let offset = archive.len() as u32;
        let fields = zip_file_fields(file);

        archive.extend(b"PK\x03\x04");
        archive.extend(&fields);
        archive.extend(file.path.as_bytes());
        archive.extend(file.text.as_bytes());

        directory.extend(b"PK\x01\x02");
        directory.extend((MADE_ON_UNIX | ZIP_VERSION).to_le_bytes());
        directory.extend(&fields);
        // No comment, the first disk, and no internal attributes.
        directory.extend([0; 6]);
        directory.extend(EXECUTABLE_FILE.to_le_bytes());
        directory.extend(offset.to_le_bytes());
        directory.extend(file.path.as_bytes());
    }
    let directory_offset = archive.len() as u32;
    let count = files.len() as u16;
    archive.extend(&directory);

    archive.extend(b"PK\x05\x06");
    // There is one disk, so both disk numbers are 0, and the count on this disk is the total.
    archive.extend([0; 4]);
    archive.extend(count.to_le_bytes());
    archive.extend(count.to_le_bytes());
    archive.extend((directory.len() as u32).to_le_bytes());
    archive.extend(directory_offset.to_le_bytes());
    // No comment.
    archive.extend([0; 2]);
    archive
}

/// The fields that a file's own header shares with its entry in the central directory.
fn zip_file_fields(file: &TextFile) -> Vec<u8> {
    let mut crc = Crc::new();
    crc.update(file.text.as_bytes());
    let size = file.text.len() as u32;

    let mut fields = Vec::new();
    fields.extend(ZIP_VERSION.to_le_bytes());
    // No flags, no compression, and midnight.
    fields.extend([0; 6]);
    fields.extend(DOS_EPOCH.to_le_bytes());
    fields.extend(crc.sum().to_le_bytes());
    // The compressed size, and then the plain one.
    fields.extend(size.to_le_bytes());
    fields.extend(size.to_le_bytes());
    fields.extend((file.path.len() as u16).to_le_bytes());
    // No extra field.
    fields.extend([0; 2]);
    fields
}
