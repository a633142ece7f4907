//! A made-up package as npm and as Python want it.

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
    let stem = format!("{}-1.0.0", package.bare_name().replace('-', "_"));
    let dependencies = package.manifest["dependencies"].as_object().into_iter().flat_map(|all| all.keys());
    let requirements: String = dependencies.map(|name| format!("Requires-Dist: {name}\n")).collect();
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0.0\n{requirements}\n{}", package.readme);
    let mut files = vec![
        (format!("{stem}.dist-info/METADATA"), metadata),
        (
            format!("{stem}.dist-info/WHEEL"),
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".to_owned(),
        ),
    ];
    files.extend(
        (!package.command.is_empty()).then(|| (format!("{stem}.data/scripts/{name}"), package.command.clone())),
    );
    let record = format!("{stem}.dist-info/RECORD");
    let listed = files.iter().map(|(path, _)| path).chain([&record]).map(|path| format!("{path},,\n")).collect();
    files.push((record, listed));
    stored_zip(&files)
}

/// With no compression, and every file executable.
fn stored_zip(files: &[(String, String)]) -> Vec<u8> {
    let short = |n: usize| (n as u16).to_le_bytes().to_vec();
    let long = |n: usize| (n as u32).to_le_bytes().to_vec();
    let mut archive = Vec::new();
    let mut directory = Vec::new();
    for (name, text) in files {
        let mut crc = Crc::new();
        crc.update(text.as_bytes());
        let size = long(text.len());
        let date = short(0x21);
        let shared =
            [short(20), vec![0; 6], date, long(crc.sum() as usize), size.clone(), size, short(name.len()), short(0)]
                .concat();
        let made_on_unix = [b"PK\x01\x02".to_vec(), short(0x314), shared.clone(), vec![0; 6], long(0o100_755 << 16)];
        directory.extend([made_on_unix.concat(), long(archive.len()), name.clone().into()].concat());
        archive.extend([b"PK\x03\x04", &shared[..], name.as_bytes(), text.as_bytes()].concat());
    }
    let end = [
        b"PK\x05\x06".to_vec(),
        vec![0; 4],
        short(files.len()),
        short(files.len()),
        long(directory.len()),
        long(archive.len()),
        short(0),
    ];
    [archive, directory, end.concat()].concat()
}
