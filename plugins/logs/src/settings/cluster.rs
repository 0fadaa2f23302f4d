//! One entry of the setting `sources`.

use cubby_sdk::arguments;

#[arguments]
#[derive(Clone, Debug)]
pub struct ClusterSettings {
    /// The OpenSearch cluster, such as "https://logs.example.com:9200".
    pub url: String,
    /// An index, alias, data stream or pattern, such as "logs-*". Commas join several.
    pub index: String,
    /// By default @timestamp, or another usual name.
    pub time_field: Option<String>,
    /// By default log.level, level, severityText, or another usual name.
    pub level_field: Option<String>,
    /// By default service.name, service, kubernetes.container_name, or another usual name.
    pub service_field: Option<String>,
    /// By default message, msg, body or log.
    pub message_field: Option<String>,
}
