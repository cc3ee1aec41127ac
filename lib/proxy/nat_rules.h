// SPDX-License-Identifier: Apache-2.0
//
// Scripts for nft, each one transaction. No text of a user's gets into them.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "proxy/forwarder.h"

namespace keelson::proxy {

// Replaces the proxier's table with one that redirects each portal to a port of this machine, and
// refuses those who come to that port directly.
std::string NatRules(const std::map<Portal, std::uint16_t>& redirects);

// Removes the table, if it is there.
std::string NoNatRules();

}  // namespace keelson::proxy
