#include "environment/manifest.h"

#include <gtest/gtest.h>

namespace sok::python {
namespace {

TEST(Manifest, KeepsEachPartsLayer) {
  const std::string text =
      "x86_64 interpreter 22 3.12 python\n"
      "x86_64 package a7 3.1.3 cloudpickle\n"
      "x86_64 package - 2.2.6 numpy\n";
  const Manifest manifest = Manifest::parse(text);
  EXPECT_EQ(manifest.layers(), (std::vector<std::string>{"22", "a7"}));
  EXPECT_EQ(manifest.text(), text);
}

}  // namespace
}  // namespace sok::python
