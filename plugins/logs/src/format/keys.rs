//! What each logger calls the parts of an entry, in JSON, logfmt and tables.

use crate::bytes::contains;

/// A `Maybe` key is used only when the record has no surer one, as it has other uses too.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Time,
    MaybeTime,
    Level,
    MaybeLevel,
    /// It holds a level less often than a kind of event or a ticket's priority.
    RareLevel,
    OtelLevel,
    PythonLevel,
    Status,
    Request,
    Service,
    MaybeService,
    /// The service in pino and bunyan, but the logger elsewhere.
    Name,
    Message,
    MaybeMessage,
    /// An object that may hold one of the others.
    Group,
    None,
}

/// The usual keys, as they are spelled.
#[inline(always)]
pub fn role(key: &[u8]) -> Role {
    match key {
        b"time" | b"timestamp" | b"ts" | b"@timestamp" | b"@t" | b"Timestamp" | b"asctime" => Role::Time,
        b"__REALTIME_TIMESTAMP" | b"timeMillis" | b"time_local" | b"time_iso8601" | b"Time" => Role::Time,
        b"t" | b"date" | b"datetime" | b"eventTime" | b"created" | b"instant" | b"start_time" => Role::MaybeTime,
        b"level" | b"severity" | b"lvl" | b"log.level" | b"@l" | b"@level" | b"levelname" | b"PRIORITY" => Role::Level,
        b"loglevel" | b"logLevel" | b"log_level" | b"LogLevel" | b"Level" | b"level_name" => Role::Level,
        b"severityText" | b"severity_text" | b"SeverityText" | b"error_severity" => Role::Level,
        b"s" | b"at" => Role::MaybeLevel,
        b"severityNumber" | b"severity_number" | b"SeverityNumber" => Role::OtelLevel,
        b"levelno" => Role::PythonLevel,
        b"status" | b"status_code" | b"response_code" => Role::Status,
        b"request" | b"method" | b"request_method" | b"request_uri" => Role::Request,
        b"service" | b"service.name" | b"service_name" | b"serviceName" | b"ServiceName" | b"Service" => Role::Service,
        b"svc" | b"SYSLOG_IDENTIFIER" => Role::Service,
        b"app" | b"app_name" | b"appName" | b"appname" | b"application" | b"Application" => Role::MaybeService,
        b"_SYSTEMD_UNIT" | b"container_name" | b"dd.service" => Role::MaybeService,
        b"name" => Role::Name,
        b"msg" | b"message" | b"@m" | b"@message" | b"MESSAGE" | b"Message" | b"RenderedMessage" => Role::Message,
        b"@mt" | b"MessageTemplate" | b"event" | b"body" | b"Body" | b"log" | b"text" => Role::MaybeMessage,
        b"short_message" | b"textPayload" => Role::MaybeMessage,
        b"fields" | b"resource" | b"kubernetes" | b"Properties" => Role::Group,
        _ => Role::None,
    }
}

/// Rarer keys, and any key in another case or with other punctuation. It is asked only about
/// records in which [`role`] left the time, the level or the message unknown.
pub fn loose_role(key: &[u8]) -> Role {
    let mut buffer = [0; 32];
    let letters = key.iter().filter(|byte| byte.is_ascii_alphanumeric());
    let mut length = 0;
    for (slot, byte) in buffer.iter_mut().zip(letters) {
        *slot = byte.to_ascii_lowercase();
        length += 1;
    }
    match &buffer[..length] {
        b"t" | b"ts" | b"dt" | b"when" | b"epoch" | b"logged" | b"loggedat" | b"createdat" | b"occurredat" => {
            Role::MaybeTime
        }
        b"level" | b"lvl" | b"lv" | b"loglevel" | b"levelname" | b"leveldisplayname" | b"logtype" => Role::Level,
        b"severity" | b"sev" | b"severitytext" | b"severitylevel" | b"logseverity" | b"entrytype" => Role::Level,
        b"l" | b"syslogseverity" => Role::MaybeLevel,
        b"priority" | b"prio" | b"type" => Role::RareLevel,
        b"status" | b"statuscode" | b"httpstatus" | b"httpstatuscode" | b"responsestatus" | b"scstatus" => Role::Status,
        b"responsecode" | b"downstreamstatus" | b"edgeresponsestatus" | b"elbstatuscode" => Role::Status,
        b"request" | b"method" | b"httpmethod" | b"requestmethod" | b"clientrequestmethod" | b"csmethod" => {
            Role::Request
        }
        b"path" | b"url" | b"uri" | b"requesturl" | b"requestpath" => Role::Request,
        b"service" | b"servicename" => Role::MaybeService,
        b"message" | b"msg" | b"m" | b"logmessage" | b"renderedmessage" | b"formattedmessage" => Role::Message,
        b"content" | b"line" | b"raw" | b"logentry" | b"resultdescription" | b"errormessage" => Role::MaybeMessage,
        b"record" | b"jsonpayload" | b"source" | b"log" | b"fields" | b"attributes" | b"properties" => Role::Group,
        b"result" | b"entry" | b"meta" | b"metadata" | b"httprequest" | b"http" | b"req" | b"res" | b"response" => {
            Role::Group
        }
        name if is_time_name(name) => Role::MaybeTime,
        _ => Role::None,
    }
}

/// `TimeGenerated`, `logDate` and `StartUTC`, but not the names of other times and of lengths of time.
fn is_time_name(name: &[u8]) -> bool {
    const MARKS: [&[u8]; 4] = [b"time", b"timestamp", b"date", b"utc"];
    const OTHERS: [&[u8]; 12] = [
        b"expir", b"birth", b"update", b"modif", b"due", b"last", b"next", b"end", b"respon", b"uptime", b"timeout",
        b"taken",
    ];
    MARKS.iter().any(|mark| name.starts_with(mark) || name.ends_with(mark))
        && !OTHERS.iter().any(|other| contains(name, other))
}
