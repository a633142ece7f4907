//! Signatures of a hosting platform that says that nothing runs here: it is stopped, suspended or removed.
//!
//! A crash, a timeout or a cold start is not one of them, even where the platform writes the page. Nor is a 404 that
//! the platform also gives for a missing path of a running site.

use census_model::{Method, row::Reason};

use super::{
    Mark::{All, CloudflareCode, HeaderHas, Member, Message, Page, StatusAlone, Text},
    PUBLIC_REPORTS, Signature,
};

const TAKEOVER_LIST: &str = "<https://github.com/EdOverflow/can-i-take-over-xyz>";

const VERCEL_CODES: &[&str] =
    &["deployment_blocked", "deployment_deleted", "deployment_disabled", "deployment_not_found", "deployment_paused"];

const NGROK_CODES: &[&str] = &["err_ngrok_3200", "err_ngrok_725"];

pub(super) const SIGNATURES: &[Signature] = &[
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Vercel",
        statuses: &[402, 403, 404, 410, 503],
        marks: &[
            HeaderHas("x-vercel-error", VERCEL_CODES),
            All(&[HeaderHas("server", &["vercel"]), Text(VERCEL_CODES)]),
            All(&[HeaderHas("server", &["vercel"]), Page(VERCEL_CODES)]),
            Message(&["the deployment could not be found on vercel"]),
        ],
        source: "<https://vercel.com/docs/errors>",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Netlify",
        statuses: &[404],
        marks: &[Message(&["not found - request id:"]), Page(&["not found - request id:"])],
        source: TAKEOVER_LIST,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Netlify",
        statuses: &[503],
        marks: &[
            Page(&["this site was paused as it reached its usage limits"]),
            All(&[HeaderHas("server", &["netlify"]), Member("error", &["usage_exceeded"])]),
        ],
        source: "<https://github.com/OpenIntroStat/ims/issues/514>, and answers quoted in public repositories",
    },
    // No tunnel is connected, or the origin's name is gone.
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Cloudflare",
        statuses: &[530],
        marks: &[CloudflareCode(&[1016, 1033])],
        source: "<https://developers.cloudflare.com/fundamentals/reference/error-responses/>",
    },
    // What a name under workers.dev gives once its Worker is deleted.
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Cloudflare Workers",
        statuses: &[404],
        marks: &[CloudflareCode(&[1042])],
        source: PUBLIC_REPORTS,
    },
    // `no-deploy` is left out, since a service that sleeps or restarts gives it too.
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Render",
        statuses: &[404, 503],
        marks: &[HeaderHas("x-render-routing", &["suspend", "no-server"])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Render",
        statuses: &[503],
        marks: &[All(&[Page(&["<title>service suspended"]), Page(&["this service has been suspended"])])],
        source: PUBLIC_REPORTS,
    },
    // Under 502 the same header means that an app is deployed and failed to answer.
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Railway",
        statuses: &[404],
        marks: &[
            HeaderHas("x-railway-fallback", &["true"]),
            All(&[
                Member("status", &["error"]),
                Member("code", &["404"]),
                Message(&["application not found"]),
                HeaderHas("server", &["railway"]),
            ]),
        ],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Heroku",
        statuses: &[404, 503],
        marks: &[
            Page(&["herokucdn.com/error-pages/no-such-app", "herokucdn.com/error-pages/maintenance-mode"]),
            All(&[HeaderHas("server", &["heroku", "cowboy"]), Page(&["<title>no such app"])]),
        ],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Google Cloud Run and Cloud Functions",
        statuses: &[404],
        marks: &[All(&[
            Page(&["<h1>error: page not found</h1>"]),
            Page(&["<h2>the requested url was not found on this server.</h2>"]),
        ])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Azure App Service",
        statuses: &[403],
        marks: &[Page(&["this web app is stopped"])],
        source: "<https://learn.microsoft.com/archive/blogs/waws/azure-web-apps-error-403-this-web-app-is-stopped>",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Azure App Service",
        statuses: &[404],
        marks: &[Page(&["404 web site not found"])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Azure Container Apps",
        statuses: &[404],
        marks: &[Page(&["this container app is stopped or does not exist"])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Azure Front Door",
        statuses: &[404],
        marks: &[Page(&["able to find your azure front door service"])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Amazon S3 and Google Cloud Storage",
        statuses: &[404],
        marks: &[Page(&["<code>nosuchbucket</code>", "the specified bucket does not exist"])],
        source: TAKEOVER_LIST,
    },
    // The endpoint is offline, or the account is cut off for the month.
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "ngrok",
        statuses: &[403, 404],
        marks: &[HeaderHas("ngrok-error-code", NGROK_CODES), Text(NGROK_CODES), Page(NGROK_CODES)],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "localtunnel",
        statuses: &[503],
        marks: &[Message(&["503 - tunnel unavailable"])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Deno Deploy",
        statuses: &[404],
        marks: &[
            HeaderHas("x-deno-error", &["deployment_not_found"]),
            All(&[HeaderHas("server", &["deno"]), Text(&["deployment_not_found"])]),
        ],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Replit",
        statuses: &[404],
        marks: &[Page(&[
            "<title>this app isn&#39;t live yet",
            "<title>this app isn't live yet",
            "run this app to see the results here",
        ])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Modal",
        statuses: &[404],
        marks: &[Message(&["modal-http: invalid function call"])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Supabase",
        statuses: &[540],
        marks: &[StatusAlone],
        source: "Supabase's manual, on its HTTP status codes",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Supabase",
        statuses: &[404],
        marks: &[All(&[Member("code", &["not_found"]), Message(&["requested function was not found"])])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "GitHub Pages",
        statuses: &[404],
        marks: &[Page(&["there isn't a github pages site here"])],
        source: TAKEOVER_LIST,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostingStopped,
        maker: "Fastly",
        statuses: &[500],
        marks: &[Page(&["fastly error: unknown domain"]), Message(&["fastly error: unknown domain"])],
        source: TAKEOVER_LIST,
    },
];
