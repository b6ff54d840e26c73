#include "spark/machine.h"

#include <gtest/gtest.h>

#include "base/encoding.h"

namespace sok::spark {
namespace {

TEST(Machine, TheVariableNamesAZoneInAnyOfItsForms) {
  for (const char* form :
       {"Europe/Berlin", ":Europe/Berlin", "posix/Europe/Berlin", ":/usr/share/zoneinfo/Europe/Berlin"})
    EXPECT_EQ(zone_name(form, "", ""), "Europe/Berlin");
  EXPECT_EQ(zone_name("Etc/GMT+3", "", ""), "Etc/GMT+3");
  for (const char* rule : {"", "UTC+3", "CET-1CEST,M3.5.0,M10.5.0/3", "a b"})
    EXPECT_EQ(zone_name(rule, "", ""), "");
}

TEST(Machine, TheSystemsZoneIsALinkOrACopy) {
  const Path home = Path(testing::TempDir()) / random_hex(12);
  const Path zones = home / "zoneinfo";
  make_private_folders(zones / "Asia");
  replace_file(zones / "Asia/Seoul", "rules 1");
  replace_file(zones / "Asia/Tokyo", "rules 2");
  replace_file(home / "copy", "rules 2");
  std::filesystem::create_symlink("../zoneinfo/Asia/Seoul", home / "link");
  EXPECT_EQ(zone_name(nullptr, home / "link", zones), "Asia/Seoul");
  EXPECT_EQ(zone_name(nullptr, home / "copy", zones), "Asia/Tokyo");
  EXPECT_EQ(zone_name((":" + (home / "link").string()).c_str(), "", zones), "Asia/Seoul");
  EXPECT_EQ(zone_name(nullptr, home / "absent", zones), "");
  std::filesystem::remove_all(home);
}

}  // namespace
}  // namespace sok::spark
