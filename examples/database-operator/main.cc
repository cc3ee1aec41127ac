// SPDX-License-Identifier: Apache-2.0
#include "absl/flags/flag.h"
#include "command_line.h"
#include "database_operator.h"
#include "keelson/base/yaml.h"
#include "keelson/controller/webhook_configuration.h"

ABSL_FLAG(std::string, certificates, "/certificates", "The folder with tls.crt and tls.key.");
ABSL_FLAG(bool, print_webhooks, false, "Print the webhooks' configurations, and exit.");

using namespace keelson;

static absl::Status PrintWebhooks() {
  const WebhookLocation location{
      .service = {"databases", "webhooks"},
      .port = 9443,
      .annotations = {{"cert-manager.io/inject-ca-from", "databases/webhooks"}}};
  KEELSON_ASSIGN_OR_RETURN(
      const auto all,
      MakeWebhookConfigurations("databases", {example::DatabaseWebhook()}, location));
  for (const Unstructured& each : all) std::cout << "---\n" << ToYaml(ToValue(each));
  return absl::OkStatus();
}

static absl::Status Run(const Context& ctx) {
  if (absl::GetFlag(FLAGS_print_webhooks)) return PrintWebhooks();
  KEELSON_ASSIGN_OR_RETURN(const Client client,
                           Client::FromEnvironment({.logger = Logger::ToStderr()}));
  Manager manager(client, {.leader_election = {{.name = "database-operator"}},
                           .monitoring_address = ":8080",
                           .webhooks = {.certificate_folder = absl::GetFlag(FLAGS_certificates)}});
  example::AddDatabaseOperator(manager);
  return manager.Run(ctx);
}

int main(int argc, char** argv) {
  return RunWithFlags(argc, argv, "Runs PostgreSQL for each Database in the cluster.", Run);
}
