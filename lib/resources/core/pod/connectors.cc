// SPDX-License-Identifier: Apache-2.0
//
// The subresources of a pod that its node answers.
#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/url.h"
#include "keelson/meta/errors.h"
#include "keelson/rest/connector.h"
#include "keelson/server/stores.h"
#include "resources/core/core.h"
#include "resources/core/node_finder.h"

namespace keelson::resources {
namespace {

using ParameterType = rest::ConnectParameter::Type;

constexpr char kSkipsVerification[] = "insecureSkipTLSVerifyBackend";

constexpr rest::ConnectParameter kLogParameters[] = {{"container"},
                                                     {"follow", ParameterType::kFlag},
                                                     {kSkipsVerification, ParameterType::kFlag},
                                                     {"limitBytes", ParameterType::kInteger},
                                                     {"previous", ParameterType::kFlag},
                                                     {"sinceSeconds", ParameterType::kInteger},
                                                     {"sinceTime", ParameterType::kTime},
                                                     {"stream"},
                                                     {"tailLines", ParameterType::kInteger},
                                                     {"timestamps", ParameterType::kFlag}};
// Attach has all but the first.
constexpr rest::ConnectParameter kExecParameters[] = {
    {"command", ParameterType::kTexts}, {"container"},
    {"stderr", ParameterType::kFlag},   {"stdin", ParameterType::kFlag},
    {"stdout", ParameterType::kFlag},   {"tty", ParameterType::kFlag}};
constexpr rest::ConnectParameter kPortParameters[] = {{"ports", ParameterType::kPorts}};

absl::Status CheckLogOptions(const std::string& pod, const Value& options) {
  FieldErrors errors;
  const auto at_least = [&](const char* name, int least) {
    const Value& number = options[name];
    if (number.is_null() || number.as_int() >= least) return;
    errors.Invalid(name, number,
                   least == 0 ? "must be greater than or equal to 0" : "must be greater than 0");
  };
  at_least("tailLines", 0);
  at_least("limitBytes", 1);
  if (options["sinceSeconds"].is_null() || options["sinceTime"].is_null()) {
    at_least("sinceSeconds", 1);
  } else {
    errors.Forbidden("[]", "at most one of `sinceTime` or `sinceSeconds` may be specified");
  }
  if (!options["stream"].is_null()) {
    errors.Forbidden("stream", "may not be specified");
  }
  return errors.empty() ? absl::OkStatus() : InvalidError({"", "PodLogOptions"}, pod, errors);
}

absl::StatusOr<std::string> ChosenContainer(const core::v1::Pod& pod, const std::string& wanted) {
  const core::v1::PodSpec& spec = pod.spec();
  if (wanted.empty() && spec.containers_size() == 1) return spec.containers(0).name();
  std::vector<std::string> names;
  for (const auto& container : spec.init_containers()) names.push_back(container.name());
  for (const auto& container : spec.containers()) names.push_back(container.name());
  for (const auto& container : spec.ephemeral_containers()) {
    names.push_back(container.ephemeral_container_common().name());
  }
  if (std::find(names.begin(), names.end(), wanted) != names.end()) return wanted;
  const std::string& name = pod.metadata().name();
  return BadRequestError(wanted.empty()
                             ? Cat("a container name must be specified for pod ", name,
                                   ", choose one of: [", absl::StrJoin(names, " "), "]")
                             : Cat("container ", wanted, " is not valid for pod ", name));
}

// Each of these says in a kubelet's words what the options ask for.
void AddLogQuery(const Value& options, http::Target& target) {
  for (const auto& [name, value] : options.as_map()) {
    if (name == "container" || name == kSkipsVerification) continue;
    target.query.emplace_back(name, value.is_bool()  ? "true"
                                    : value.is_int() ? Cat(value.as_int())
                                                     : value.as_string());
  }
}

void AddProcessQuery(const Value& options, http::Target& target) {
  for (const Value& word : options["command"].as_array()) {
    target.query.emplace_back("command", word.as_string());
  }
  for (const auto& [name, kubelets] : {std::pair("stdin", "input"), std::pair("stdout", "output"),
                                       std::pair("stderr", "error"), std::pair("tty", "tty")}) {
    if (options[name].as_bool()) target.query.emplace_back(kubelets, "1");
  }
}

void AddPortsQuery(const Value& options, http::Target& target) {
  std::string ports;
  for (const Value& port : options["ports"].as_array()) {
    Append(ports, ports.empty() ? "" : ",", port.as_int());
  }
  if (!ports.empty()) target.query.emplace_back("port", ports);
}

struct PodStreamForm {
  const char* subresource;
  const char* path_on_node;
  std::string_view options_kind;
  std::span<const rest::ConnectParameter> parameters;
  void (*add_query)(const Value& options, http::Target& target);
  bool has_container = true;
};

constexpr PodStreamForm kPodStreamForms[] = {
    {"log", "containerLogs", "", kLogParameters, AddLogQuery},
    {"exec", "exec", "PodExecOptions", kExecParameters, AddProcessQuery},
    {"attach", "attach", "PodAttachOptions", std::span(kExecParameters).subspan(1),
     AddProcessQuery},
    {"portforward", "portForward", "PodPortForwardOptions", kPortParameters, AddPortsQuery, false}};

class PodConnector final : public rest::Connector {
 public:
  PodConnector(const Catalog& catalog, const PodStreamForm& form)
      : pods_(catalog.Find<core::v1::Pod>()), finder_(catalog), form_(form) {}

  const Kind& kind() const override { return pods_->kind(); }
  std::string_view options_kind() const override { return form_.options_kind; }
  std::span<const rest::ConnectParameter> parameters() const override { return form_.parameters; }

  absl::StatusOr<std::optional<rest::Destination>> Connect(const rest::Call& call,
                                                           const Value& options) override {
    const bool is_log = form_.options_kind.empty();
    if (is_log) KEELSON_RETURN_IF_ERROR(CheckLogOptions(call.name, options));
    KEELSON_ASSIGN_OR_RETURN(const SharedObject found,
                             pods_->Get(SystemCall(call.ctx, call.namespace_, call.name), {}));
    KEELSON_ASSIGN_OR_RETURN(const auto object, found.object());
    const auto& pod = object->As<core::v1::Pod>();
    KEELSON_ASSIGN_OR_RETURN(std::string target, TargetOnNode(pod, options));
    const std::string& node = pod.spec().node_name();
    if (node.empty() && is_log) return std::nullopt;
    if (node.empty())
      return BadRequestError(Cat("pod ", call.name, " does not have a host assigned"));
    KEELSON_ASSIGN_OR_RETURN(rest::Location location, finder_.FindApi(call.ctx, node));
    if (is_log && options[kSkipsVerification].as_bool()) location.authorities.clear();
    return rest::Destination{std::move(location), std::move(target), Cat("node ", Quote(node))};
  }

 private:
  absl::StatusOr<std::string> TargetOnNode(const core::v1::Pod& pod, const Value& options) const {
    http::Target target{
        Cat("/", form_.path_on_node, "/", pod.metadata().namespace_(), "/", pod.metadata().name())};
    if (form_.has_container) {
      KEELSON_ASSIGN_OR_RETURN(const std::string container,
                               ChosenContainer(pod, options["container"].as_string()));
      Append(target.path, "/", container);
    }
    form_.add_query(options, target);
    return target.ToString();
  }

  const std::shared_ptr<Store> pods_;
  const NodeFinder finder_;
  const PodStreamForm& form_;
};

}  // namespace

absl::Status AddPodConnectors(Catalog& catalog) {
  KEELSON_RETURN_IF_ERROR(CheckNodeClientOptions(catalog.options().node_client));
  for (const PodStreamForm& form : kPodStreamForms) {
    const auto connector = std::make_shared<PodConnector>(catalog, form);
    catalog.AddSubresource(connector->kind(), form.subresource, connector);
  }
  return absl::OkStatus();
}

}  // namespace keelson::resources
