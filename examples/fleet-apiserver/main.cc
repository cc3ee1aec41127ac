// SPDX-License-Identifier: Apache-2.0
//
// An API server for a fleet of devices, as it would go to production: alone, or behind a cluster.
#include <iostream>
#include <string>

#include "absl/flags/flag.h"
#include "absl/strings/str_cat.h"
#include "apiserver/storage_flag.h"
#include "command_line.h"
#include "fleet.pb.h"
#include "keelson/aggregated/aggregated.h"
#include "keelson/apiserver/audit_log.h"
#include "keelson/controlplane/extensions.h"
#include "keelson/encryption/encryption.h"
#include "keelson/meta/errors.h"
#include "keelson/server/memory_resource.h"
#include "keelson/server/server.h"
#include "keelson/tokens/oidc.h"

ABSL_FLAG(std::string, listen, "127.0.0.1:8443", "HOST:PORT to serve TLS on; port 0 picks one");
ABSL_FLAG(bool, aggregated, false, "serve behind the cluster of KUBECONFIG, or this pod's");
ABSL_FLAG(std::string, kubeconfig, "", "a file to write an administrator's kubeconfig to");
ABSL_FLAG(std::string, tls_cert_file, "", "the certificate to serve; by default one is issued");
ABSL_FLAG(std::string, tls_private_key_file, "", "the key of --tls-cert-file");
ABSL_FLAG(std::string, oidc_issuer_url, "",
          "a provider whose ID tokens for \"fleet\" are accepted");
ABSL_FLAG(std::string, audit_log_path, "", "a file to append audit events to");
ABSL_FLAG(std::string, audit_policy_file, "", "what to audit; by default, who did what");
ABSL_FLAG(std::string, encryption_provider_config, "", "what to encrypt at rest, and how");
ABSL_FLAG(absl::Duration, shutdown_delay_duration, {}, "how long a stop serves on, unready");

namespace {

using namespace keelson;
using namespace com::example::fleet::v1;

void NoteEnroller(Device& device, const Device* old, const rest::Call& call) {
  device.mutable_spec()->set_enrolled_by(old ? old->spec().enrolled_by() : call.user.name);
}

void WarnOfModel(const Device& device, const Device* /*old*/, const rest::Call& call) {
  if (device.spec().model() == "mk1") call.Warn("the model mk1 gets no more updates");
}

absl::StatusOr<Reboot> RebootDevice(const Target<Device>& device, const Reboot& reboot) {
  KEELSON_RETURN_IF_ERROR(device.UpdateStatus([](Device& latest) {
    latest.mutable_status()->set_reboots(latest.status().reboots() + 1);
    return absl::OkStatus();
  }));
  return reboot;
}

absl::StatusOr<http::StreamWork> OpenLog(const Target<Device>& device, const Value& options) {
  return [boot = device->status().reboots(), follow = options["follow"].as_bool()](
             const Context& ctx, http::Duplex& client) {
    for (int seconds = 0;; ++seconds) {
      client.Queue(absl::StrCat("boot ", boot, ": up for ", seconds, "s\n"));
      KEELSON_RETURN_IF_ERROR(client.Flush(ctx));
      if (!follow) return absl::OkStatus();
      KEELSON_RETURN_IF_ERROR(ctx.Sleep(absl::Seconds(1)));
    }
  };
}

absl::StatusOr<http::StreamWork> OpenConsole(const Target<Device>& device, const Value&) {
  if (device->spec().model() == "mk1") return BadRequestError("the model mk1 has no console");
  return [name = device->metadata().name()](const Context& ctx, http::Duplex& client) {
    for (std::string line;; line.clear()) {
      KEELSON_ASSIGN_OR_RETURN(const bool more, client.Read(ctx, line));
      if (!more) return absl::OkStatus();
      client.Queue(absl::StrCat(name, "> ", line));
      KEELSON_RETURN_IF_ERROR(client.Flush(ctx));
    }
  };
}

ResourceDefinition DefineDevices(const MemoryResource<Reading>& readings) {
  const auto report = [readings](const Target<Device>& device,
                                 Reading reading) -> absl::StatusOr<Reading> {
    reading.mutable_metadata()->set_name(device->metadata().name());
    *reading.mutable_metadata()->mutable_labels() = device->metadata().labels();
    KEELSON_RETURN_IF_ERROR(readings.Set(reading));
    return reading;
  };
  ResourceDefinition devices = Resource<Device>{
      .status_subresource = true,
      .columns = {{{"Model"}, [](const Device& d) { return d.spec().model(); }},
                  {{"Reboots", "integer"}, [](const Device& d) { return d.status().reboots(); }}},
      .scale = ScaleFields{".spec.workers", ".status.workers"},
      .subresources = {Action<Device, Reboot>("reboot", RebootDevice),
                       Action<Device, Reading>("report", report),
                       TextStream<Device>("log", {{"follow", rest::ConnectParameter::Type::kFlag}},
                                          OpenLog),
                       Upgrade<Device>("console", "websocket", {}, OpenConsole)},
      .write = {.prepare = NoteEnroller, .warn = WarnOfModel}};
  devices.strategy.deletion.after = [readings](const rest::Call& call, const Object& device) {
    readings.Remove({call.namespace_, device.metadata().name()}).IgnoreError();
  };
  return devices;
}

std::vector<Extension> ChooseExtensions() {
  if (absl::GetFlag(FLAGS_aggregated)) return {Aggregated(), GarbageCollector()};
  std::vector<Extension> alone = {Rbac(), Namespaces(), Events(), Secrets(), GarbageCollector()};
  if (const std::string issuer = absl::GetFlag(FLAGS_oidc_issuer_url); !issuer.empty()) {
    alone.push_back(Oidc({.issuer = issuer, .audiences = {"fleet"}, .groups_claim = "groups"}));
  }
  return alone;
}

absl::Status Run(const Context& ctx) {
  const MemoryResource<Reading> readings(
      {.columns = {{{"Celsius", "integer"}, [](const Reading& r) { return r.celsius(); }}}});
  KEELSON_ASSIGN_OR_RETURN(const ChosenStorage chosen, OpenStorageFromFlags());
  ServerOptions options{.storage = chosen.storage,
                        .resources = {DefineDevices(readings)},
                        .api = {.logger = Logger::ToStderr()},
                        .extensions = ChooseExtensions()};
  options.extensions.emplace_back(readings);
  options.key_prefix = chosen.key_prefix.value_or(options.key_prefix);
  KEELSON_ASSIGN_OR_RETURN(options.api.audit,
                           OpenAuditLog({.path = absl::GetFlag(FLAGS_audit_log_path),
                                         .policy_file = absl::GetFlag(FLAGS_audit_policy_file)}));
  KEELSON_ASSIGN_OR_RETURN(
      options.encryption,
      LoadEncryptionConfiguration(absl::GetFlag(FLAGS_encryption_provider_config)));
  KEELSON_ASSIGN_OR_RETURN(Server server, Server::Create(std::move(options)));
  return server.Serve(ctx, {.address = absl::GetFlag(FLAGS_listen),
                            .kubeconfig = absl::GetFlag(FLAGS_kubeconfig),
                            .credentials_directory = chosen.credentials_directory,
                            .certificate_files = {absl::GetFlag(FLAGS_tls_cert_file),
                                                  absl::GetFlag(FLAGS_tls_private_key_file)},
                            .stop_delay = absl::GetFlag(FLAGS_shutdown_delay_duration),
                            .on_ready = [](const ServerEndpoint& endpoint) {
                              std::cout << "Serving on " << endpoint.url << '\n' << std::flush;
                            }});
}

}  // namespace

int main(int argc, char** argv) {
  return RunWithFlags(argc, argv, "serves fleet.example.com", Run);
}
