// SPDX-License-Identifier: Apache-2.0
//
// Uses each of the parts that a server is made of by itself, and prints what it finds. It links no
// server, and opens no file or socket.
#include <iostream>
#include <string>
#include <vector>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/latest.h"
#include "keelson/api/scheme.h"
#include "keelson/base/json.h"
#include "keelson/base/program.h"
#include "keelson/base/status_macros.h"
#include "keelson/registry/registry.h"
#include "keelson/runtime/diff.h"
#include "keelson/service/environment.h"
#include "keelson/service/subsets.h"
#include "keelson/storage/memory.h"

namespace {

using namespace keelson;
using core::v1::ConfigMap;

ConfigMap Settings(const std::string& color) {
  ConfigMap map;
  map.mutable_metadata()->set_name("settings");
  (*map.mutable_data())["color"] = color;
  return map;
}

absl::Status UseScheme() {
  Scheme::Builder builder;
  builder.AddDefaults<ConfigMap>([](ConfigMap& map) { map.set_immutable(true); });
  KEELSON_ASSIGN_OR_RETURN(const Scheme scheme, builder.Build());
  Object settings = Settings("red");
  scheme.Default(settings);

  std::cout << "# Scheme\n" << ToJson(ToValue(settings)) << '\n';
  std::cout << "knows Pod: " << (scheme.Find({"", "v1", "Pod"}) ? "yes" : "no") << '\n';
  return absl::OkStatus();
}

absl::Status UseCodec() {
  const std::string yaml = R"(
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {kind: Deployment, name: web}
      maxReplicas: 5
      minRepilcas: 2
      metrics:
      - type: Resource
        resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}})";
  const Codec codec(BuiltinScheme(), {.versions = {{"autoscaling", "v1"}}});
  DecodeReport report;
  KEELSON_ASSIGN_OR_RETURN(const Object scaler, codec.Decode(yaml, &report));
  KEELSON_ASSIGN_OR_RETURN(const std::string json, codec.Encode(scaler, Format::kJson));

  std::cout << "# Codec\nread " << scaler.gvk().ToString() << '\n';
  for (const std::string& path : report.unknown_fields) std::cout << "dropped " << path << '\n';
  std::cout << "wrote " << json << '\n';
  return absl::OkStatus();
}

absl::Status UseLatest() {
  const std::string yaml = "{apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}";
  std::cout << "# latest\n";
  KEELSON_ASSIGN_OR_RETURN(const Object written, latest::codec().Decode(yaml));
  Object defaulted = written;
  latest::scheme().Default(defaulted);
  std::cout << ToString(Diff(written, defaulted));  // spec.type: (absent) -> "ClusterIP"
  return absl::OkStatus();
}

absl::Status UseEmbeddedObjects() {
  meta::v1::List list;
  KEELSON_ASSIGN_OR_RETURN(*list.add_items(), latest::codec().Embed(Settings("red")));
  KEELSON_ASSIGN_OR_RETURN(const Object item, latest::codec().Extract(list.items(0)));

  std::cout << "# Embedded objects\nembedded " << list.items(0).raw() << '\n';
  std::cout << "extracted the color " << item.As<ConfigMap>().data().at("color") << '\n';
  return absl::OkStatus();
}

void UseDiff() {
  std::cout << "# Diff\n";
  for (const Difference& change : Diff(Settings("red"), Settings("blue"))) {
    std::cout << change.path << " was " << change.before.value_or(Value()) << '\n';
  }
}

absl::Status UseRestMapper() {
  const RestMapper mapper(BuiltinScheme());
  KEELSON_ASSIGN_OR_RETURN(const Kind typed, mapper.Resolve("deploy"));
  KEELSON_ASSIGN_OR_RETURN(const Kind ingress, mapper.ForKind({"networking.k8s.io", "Ingress"}));

  std::cout << "# RestMapper\ndeploy is " << typed.gvk.ToString() << '\n';
  std::cout << "Ingress is served as " << ingress.gvr().ToString() << '\n';
  return absl::OkStatus();
}

absl::Status UseRegistry(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(Registry registry, Registry::Create({.storage = MakeMemoryStorage()}));
  KEELSON_ASSIGN_OR_RETURN(const auto store, registry.MakeStore(KindOf<ConfigMap>()));
  const rest::Call call{.ctx = ctx, .namespace_ = "shop", .name = "settings"};
  KEELSON_RETURN_IF_ERROR(store->Create(call, Settings("red"), {}).status());
  KEELSON_ASSIGN_OR_RETURN(const SharedObject stored, store->Get(call, {}));
  KEELSON_ASSIGN_OR_RETURN(const auto object, stored.object());
  std::cout << "# Registry\nstored at version " << object->metadata().resource_version() << '\n';

  // The second update is from a stale read.
  for (const char* color : {"green", "blue"}) {
    ConfigMap edited = object->As<ConfigMap>();
    (*edited.mutable_data())["color"] = color;
    const auto replace = [&](const Object* /*current*/) { return Object(edited); };
    const absl::Status updated = store->Update(call, replace, {}).status();
    std::cout << "update to " << color << ": " << (updated.ok() ? "OK" : updated.message()) << '\n';
  }
  return absl::OkStatus();
}

absl::Status UseVersioner() {
  ObjectMeta metadata;
  Versioner().UpdateObject(metadata, {.modified_index = 42, .creation_index = 7});
  KEELSON_ASSIGN_OR_RETURN(const auto index, Versioner::Parse(metadata.resource_version()));

  std::cout << "# Versioner\n" << ToJson(metadata) << " is at index " << index << '\n';
  return absl::OkStatus();
}

absl::Status UseSubsets() {
  const std::vector<std::string> all = {"192.0.2.2:80", "192.0.2.1:80", "192.0.2.10:80"};
  const std::vector<std::string> draining = {"192.0.2.1:80"};
  KEELSON_ASSIGN_OR_RETURN(const EndpointSubsets a, SubsetsFromHostPorts(all, "http"));
  KEELSON_ASSIGN_OR_RETURN(const EndpointSubsets b, SubsetsFromHostPorts(draining, "http"));
  const std::vector<std::string> left = SubsetsToHostPorts(SubtractSubsets(a, b), "http");

  std::cout << "# Endpoint subsets\n";
  for (const std::string& backend : left) std::cout << backend << '\n';
  return absl::OkStatus();
}

absl::Status UseServiceVariables() {
  const std::string yaml = R"(
    metadata: {name: my-db}
    spec: {clusterIP: 10.0.0.7, ports: [{name: sql, port: 5432, protocol: TCP}]})";
  KEELSON_ASSIGN_OR_RETURN(const auto db, latest::codec().DecodeAs<core::v1::Service>(yaml));
  const Environment variables = ServiceVariables({std::make_shared<core::v1::Service>(db)});
  KEELSON_ASSIGN_OR_RETURN(const auto flag, ExpandVariables("--db=$(MY_DB_PORT)", variables));

  std::cout << "# Service variables\n";
  for (const auto& [name, value] : variables) std::cout << name << '=' << value << '\n';
  std::cout << flag << '\n';
  return absl::OkStatus();
}

absl::Status Run(const Context& ctx) {
  KEELSON_RETURN_IF_ERROR(UseScheme());
  KEELSON_RETURN_IF_ERROR(UseCodec());
  KEELSON_RETURN_IF_ERROR(UseLatest());
  KEELSON_RETURN_IF_ERROR(UseEmbeddedObjects());
  UseDiff();
  KEELSON_RETURN_IF_ERROR(UseRestMapper());
  KEELSON_RETURN_IF_ERROR(UseRegistry(ctx));
  KEELSON_RETURN_IF_ERROR(UseVersioner());
  KEELSON_RETURN_IF_ERROR(UseSubsets());
  return UseServiceVariables();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    std::cerr << "usage: " << argv[0] << "\nIt takes no arguments.\n";
    return 1;
  }
  return RunProgram(Run);
}
