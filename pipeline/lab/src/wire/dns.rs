//! A name server for the made-up hosts under `.test`.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
};

use hickory_proto::{
    op::{Message, ResponseCode},
    rr::{
        Name, RData, Record, RecordType,
        rdata::{A, NS},
    },
};
use tokio::{net::UdpSocket, task::JoinSet};

const TTL_SECONDS: u32 = 300;

/// What the name server does about a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lookup {
    Found(&'static [Ipv4Addr]),
    NoSuchName,
    ServerFailure,
    Silence,
}

impl Lookup {
    pub const LOOPBACK: Lookup = Lookup::Found(&[Ipv4Addr::LOCALHOST]);
}

/// Answers from `zone` until `tasks` is dropped. Names reach `zone` in lower case with no final dot, so the
/// root is the empty name.
pub(crate) async fn start(
    tasks: &mut JoinSet<()>,
    port: u16,
    zone: impl Fn(&str) -> Lookup + Send + Sync + 'static,
) -> io::Result<SocketAddr> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let address = socket.local_addr()?;
    tasks.spawn(async move {
        let mut packet = [0; 1500];
        loop {
            if let Ok((length, client)) = socket.recv_from(&mut packet).await
                && let Some(response) = respond(&packet[..length], &zone)
            {
                // A lost datagram is the client's to ask for again.
                let _ = socket.send_to(&response, client).await;
            }
        }
    });
    Ok(address)
}

fn respond(packet: &[u8], zone: impl Fn(&str) -> Lookup) -> Option<Vec<u8>> {
    let request = Message::from_vec(packet).ok()?;
    let query = request.queries.into_iter().next()?;
    let mut response = Message::response(request.metadata.id, request.metadata.op_code);
    response.metadata.recursion_desired = request.metadata.recursion_desired;
    response.metadata.recursion_available = true;
    response.metadata.authoritative = true;

    let name = query.name.to_ascii().to_ascii_lowercase();
    match (zone(name.trim_end_matches('.')), query.query_type) {
        (Lookup::Silence, _) => return None,
        (Lookup::NoSuchName, _) => response.metadata.response_code = ResponseCode::NXDomain,
        (Lookup::ServerFailure, _) => response.metadata.response_code = ResponseCode::ServFail,
        (Lookup::Found(addresses), RecordType::A) => {
            for &address in addresses {
                response.answers.push(Record::from_rdata(query.name.clone(), TTL_SECONDS, RData::A(A(address))));
            }
        }
        (Lookup::Found(_), RecordType::NS) if query.name.is_root() => {
            // Never cached: clients ask this to learn whether the resolver works now.
            let server = RData::NS(NS(Name::from_ascii("ns.lab.test.").ok()?));
            response.answers.push(Record::from_rdata(Name::root(), 0, server));
        }
        // The name exists, but has no record of this type.
        (Lookup::Found(_), _) => {}
    }
    response.queries.push(query);
    response.to_vec().ok()
}

#[cfg(test)]
mod tests {
    use hickory_proto::op::Query;

    use super::*;

    fn look_up(name: &str, kind: RecordType) -> (ResponseCode, usize) {
        let mut question = Message::query();
        question.add_query(Query::query(Name::from_ascii(name).unwrap(), kind));
        let zone = |name: &str| if matches!(name, "" | "here.test") { Lookup::LOOPBACK } else { Lookup::NoSuchName };
        let response = Message::from_vec(&respond(&question.to_vec().unwrap(), zone).unwrap()).unwrap();
        (response.metadata.response_code, response.answers.len())
    }

    #[test]
    fn a_known_name_has_only_an_ipv4_address() {
        assert_eq!(look_up("HeRe.test.", RecordType::A), (ResponseCode::NoError, 1));
        assert_eq!(look_up("here.test.", RecordType::AAAA), (ResponseCode::NoError, 0));
        assert_eq!(look_up("there.test.", RecordType::A), (ResponseCode::NXDomain, 0));
    }

    #[test]
    fn the_root_has_a_name_server() {
        assert_eq!(look_up(".", RecordType::NS), (ResponseCode::NoError, 1));
    }
}
