// SPDX-License-Identifier: Apache-2.0
#include "server/kubeconfig.h"

#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"

namespace keelson {
namespace {

Value KubeconfigOf(const ServerEndpoint& endpoint, const std::string& namespace_name) {
  const auto named = [](const char* key, Value::Map value) {
    return Value::Array{Value::Map{{"name", "keelson"}, {key, std::move(value)}}};
  };
  Value::Map context{{"cluster", "keelson"}, {"user", "keelson"}};
  if (!namespace_name.empty()) context["namespace"] = namespace_name;
  return Value::Map{
      {"apiVersion", "v1"},
      {"kind", "Config"},
      {"current-context", "keelson"},
      {"clusters", named("cluster", {{"server", endpoint.url},
                                     {"certificate-authority-data",
                                      absl::Base64Escape(endpoint.certificate_authority)}})},
      {"users", named("user", {{"token", endpoint.admin_token}})},
      {"contexts", named("context", std::move(context))},
  };
}

Value FirstEntry(const Value& config, const std::string& part) {
  const Value::Array& entries = config[part + "s"].as_array();
  return entries.empty() ? Value() : entries.front()[part];
}

// The namespace of the file's context, if a server could have written all the rest of it.
absl::StatusOr<std::string> ReadOwnKubeconfig(const std::string& path) {
  // WriteFile has the error for what is no file.
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return "";
  KEELSON_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  if (absl::StripAsciiWhitespace(text).empty()) return "";
  Value config = ParseYaml(text).value_or(Value());
  // kubectl adds this when it saves a file.
  if (config["preferences"] == Value(Value::Map())) config.mutable_map().Erase("preferences");
  const Value cluster = FirstEntry(config, "cluster");
  ServerEndpoint endpoint{.url = cluster["server"].as_string(),
                          .admin_token = FirstEntry(config, "user")["token"].as_string()};
  absl::Base64Unescape(cluster["certificate-authority-data"].as_string(),
                       &endpoint.certificate_authority);
  std::string namespace_name = FirstEntry(config, "context")["namespace"].as_string();
  if (config == KubeconfigOf(endpoint, namespace_name)) return namespace_name;
  return absl::FailedPreconditionError(
      Cat(Quote(path),
          " holds something that keelson did not write, so it is left as it is; "
          "name another file for the kubeconfig"));
}

}  // namespace

std::string ServerEndpoint::Kubeconfig() const { return ToYaml(KubeconfigOf(*this, "")); }

absl::Status CheckKubeconfigIsOurs(const std::string& path) {
  return ReadOwnKubeconfig(path).status();
}

absl::Status WriteKubeconfig(const std::string& path, const ServerEndpoint& endpoint) {
  KEELSON_ASSIGN_OR_RETURN(const std::string namespace_name, ReadOwnKubeconfig(path));
  return WriteFile(path, ToYaml(KubeconfigOf(endpoint, namespace_name)), 0600);
}

}  // namespace keelson
