// SPDX-License-Identifier: Apache-2.0
//
// Runs the widget controller against the cluster that KUBECONFIG names.
#include <iostream>

#include "keelson/base/program.h"
#include "keelson/controller/crd.h"
#include "keelson/controller/manager.h"
#include "widget_controller.h"

namespace {

using namespace keelson;

absl::Status Run(const Context& ctx) {
  const Logger logger = Logger::ToStderr();
  KEELSON_ASSIGN_OR_RETURN(const Client client, Client::FromEnvironment({.logger = logger}));
  KEELSON_RETURN_IF_ERROR(InstallCrd<example::Widget>(ctx, client));
  logger.Log(LogLevel::kInfo, "widgets.example.com is installed");

  Manager manager(client);
  manager.Add(example::WidgetController(client));
  return manager.Run(ctx);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    std::cerr << "usage: [KUBECONFIG=FILE] " << argv[0] << "\nIt takes no arguments.\n";
    return 1;
  }
  return RunProgram(Run);
}
