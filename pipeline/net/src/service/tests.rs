//! The client against a scripted server on loopback, and the policies as tables.

use census_model::evidence::HttpMethod;
use tokio::{
    io::{AsyncReadExt as _, AsyncWriteExt as _},
    net::TcpListener,
    task::JoinHandle,
};
use url::Url;

use super::*;
use crate::NetworkSettings;

const INTERVAL: Duration = Duration::from_millis(1);
const THREE_TRIES: RetryPolicy = RetryPolicy::Backoff { max_tries: 3, longest_wait: Duration::from_secs(60) };

/// Gives each `(status line and headers, body)` to one request, and then the requests that it saw.
async fn serve(script: &'static [(&str, &str)]) -> (Url, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
    let server = tokio::spawn(async move {
        let mut requests = Vec::new();
        for (head, body) in script {
            let (mut stream, _) = listener.accept().await.unwrap();
            let mut request = Vec::new();
            while !request.ends_with(b"\r\n\r\n") {
                request.push(stream.read_u8().await.unwrap());
            }
            requests.push(String::from_utf8(request).unwrap());
            let response =
                format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            stream.write_all(response.as_bytes()).await.unwrap();
        }
        requests
    });
    (url, server)
}

fn client() -> ServiceClient {
    let settings = NetworkSettings {
        allowed_networks: vec!["127.0.0.1/32".parse().unwrap()],
        dns_server: Some("127.0.0.1:9".parse().unwrap()),
        ..NetworkSettings::default()
    };
    let timeout = Duration::from_secs(60);
    ServiceClient::new("test", Arc::new(Network::new(&settings, timeout).unwrap()), INTERVAL, timeout)
}

fn get(url: &Url) -> Outgoing {
    Outgoing::new(HttpMethod::Get, url.clone(), 1000)
}

/// Wants a 200, and notes all that it is shown.
#[derive(Default)]
struct Witness {
    statuses: Vec<u16>,
    waits: Vec<Wait>,
}

impl Hook for Witness {
    type Output = Result<u16, FetchError>;

    fn judge(&mut self, attempt: Result<Answer, FetchError>) -> Verdict<Self::Output> {
        let status = attempt.and_then(|answer| answer.status());
        if let Ok(status) = status {
            self.statuses.push(status);
        }
        if matches!(status, Ok(200)) { Verdict::Done(status) } else { Verdict::Failed(status) }
    }

    fn before_wait(&mut self, wait: Wait) {
        self.waits.push(wait);
    }
}

#[tokio::test]
async fn the_hook_sees_every_try_and_every_wait() {
    let (url, _server) = serve(&[("500 X", ""), ("429 X", ""), ("200 OK", "")]).await;
    let mut witness = Witness::default();
    assert_eq!(client().send(get(&url), THREE_TRIES, &mut witness).await.unwrap(), 200);
    assert_eq!(witness.statuses, [500, 429, 200]);
    assert_eq!(witness.waits, [Wait::Retry(INTERVAL * 2), Wait::Retry(INTERVAL * 4)]);
}

#[tokio::test]
async fn a_refusal_or_too_long_a_throttle_is_not_tried_again() {
    let (url, _server) = serve(&[("404 X", ""), ("403 X", "no"), ("429 X\r\nretry-after: 61", "")]).await;
    let mut client = client();
    for expected in [404, 403, 429] {
        let mut witness = Witness::default();
        assert_eq!(client.send(get(&url), THREE_TRIES, &mut witness).await.unwrap(), expected);
        assert_eq!(witness.statuses, [expected]);
    }
}

#[tokio::test]
async fn a_used_up_quota_stops_only_a_policy_that_heeds_it() {
    let (url, _server) = serve(&[("200 OK\r\nratelimit: \"api\";r=0;t=900", ""), ("204 X", "")]).await;
    let mut client = client();
    client.send_once(get(&url)).await.unwrap();
    let stopped = client.send(get(&url), THREE_TRIES, &mut Witness::default()).await;
    assert!(matches!(stopped, Err(FetchError::QuotaUsedUp(_))));
    assert_eq!(client.send_once(get(&url)).await.unwrap().status().unwrap(), 204);
}

#[tokio::test]
async fn a_token_goes_only_to_its_origin_and_is_masked_in_the_answer() {
    let (own, own_server) = serve(&[("200 OK\r\nlink: <?t=s3cret>", "hello s3cret")]).await;
    let (other, other_server) = serve(&[("200 OK", "")]).await;
    let mut client = client().with_token(own.origin(), "s3cret".to_owned());
    let answer = client.send_once(get(&own)).await.unwrap();
    assert_eq!(answer.body, b"hello MASKED-TOKEN");
    assert_eq!(answer.exchange.header("link"), Some("<?t=MASKED-TOKEN>"));
    client.send_once(get(&other)).await.unwrap();
    assert!(own_server.await.unwrap()[0].contains("Bearer s3cret"));
    assert!(!other_server.await.unwrap()[0].contains("s3cret"));
}

#[test]
fn each_policy_gives_its_waits_and_then_gives_up() {
    const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];
    let waits = |policy: RetryPolicy, failure| -> Vec<u64> {
        let waits = (1..).map_while(|tries| policy.wait_after(tries, failure, Duration::from_secs(1)));
        waits.map(|wait| wait.as_secs()).collect()
    };
    assert_eq!(waits(RetryPolicy::PATIENT, FailureClass::Transient), [2, 4, 8, 16, 32, 64, 128, 256]);
    let stated = |seconds| FailureClass::Throttled(Throttle::Stated(Duration::from_secs(seconds)));
    assert_eq!(waits(RetryPolicy::PATIENT, stated(100))[5..], [100, 128, 256]);
    assert!(waits(RetryPolicy::PATIENT, stated(7200)).is_empty());
    assert_eq!(waits(RetryPolicy::PATIENT, FailureClass::Throttled(Throttle::Named)), [60, 120, 240, 480, 960, 1920]);
    assert_eq!(waits(RetryPolicy::Pauses(&PAUSES), stated(3)), [3, 5]);
    assert_eq!(waits(RetryPolicy::Pauses(&PAUSES), FailureClass::Refused), [1, 5]);
    assert!(waits(RetryPolicy::NEVER, FailureClass::Transient).is_empty());
}

#[tokio::test]
async fn a_throttle_is_told_from_a_refusal_and_from_an_outage() {
    const DATE: &str = "date: Fri, 15 Jan 2027 08:00:00 GMT";
    let stated = |seconds| FailureClass::Throttled(Throttle::Stated(Duration::from_secs(seconds)));
    let named = FailureClass::Throttled(Throttle::Named);
    for (head, body, expected) in [
        ("429 X\r\nretry-after: 7", "", stated(7)),
        ("429 X\r\nretry-after: 1800000007", "", stated(7)),
        ("403 X\r\nx-ratelimit-remaining: 0\r\nx-ratelimit-reset: 1800000007", "", stated(8)),
        ("429 X\r\nratelimit-remaining: 0\r\nratelimit-reset: 7", "", stated(8)),
        ("429 X\r\nx-ratelimit-remaining: 29\r\nx-ratelimit-reset: 1800000007", "secondary rate limit", named),
        ("403 X", "You have exceeded a secondary rate limit", named),
        ("429 X", "", FailureClass::Throttled(Throttle::Bare)),
        ("451 X", "Repository access blocked", FailureClass::Refused),
        ("403 X\r\nx-ratelimit-remaining: 29\r\nx-ratelimit-reset: 1800000007", "", FailureClass::Refused),
        ("503 X", "", FailureClass::Transient),
    ] {
        let script = [(&*format!("{head}\r\n{DATE}").leak(), body)].to_vec().leak();
        let (url, _server) = serve(script).await;
        let answer = client().send_once(get(&url)).await.unwrap();
        assert_eq!(FailureClass::of(Some(&answer)), expected, "{head}");
    }
}

#[tokio::test]
async fn a_bare_429_slows_the_client_and_a_stated_wait_holds_back_other_requests() {
    let (url, _server) = serve(&[("429 X", ""), ("200 OK", ""), ("429 X\r\nretry-after: 90", "")]).await;
    let mut client = client();
    client.send(get(&url), THREE_TRIES, &mut Witness::default()).await.unwrap();
    assert_eq!(client.slowdown, 2);
    client.send_once(get(&url)).await.unwrap();
    let held_back = client.send(get(&url), THREE_TRIES, &mut Witness::default()).await;
    assert!(matches!(held_back, Err(FetchError::QuotaUsedUp(_))));
}
