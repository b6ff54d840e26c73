# Writes the class path of some of the jars in jars.txt, and has Maven fetch those that their folder lacks.
# SPARK_ON_K8S_BUILD_JARS names that folder, for a build without a network.
# Usage: cmake "-DPURPOSES=main|test" -DOUTPUT=FILE -P jars.cmake
cmake_minimum_required(VERSION 3.25)
if(DEFINED ENV{SPARK_ON_K8S_BUILD_JARS})
  set(folder $ENV{SPARK_ON_K8S_BUILD_JARS})
elseif(DEFINED ENV{XDG_CACHE_HOME})
  set(folder $ENV{XDG_CACHE_HOME}/spark-on-k8s/jars)
else()
  set(folder $ENV{HOME}/.cache/spark-on-k8s/jars)
endif()

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/jars.txt lines REGEX "^(${PURPOSES}) ")
foreach(line IN LISTS lines)
  string(REGEX MATCH " ([^:]+):([^:]+):([^: ]+):?([^ ]*) (.+)" parts ${line})
  string(JOIN "-" name ${CMAKE_MATCH_2} ${CMAKE_MATCH_3} ${CMAKE_MATCH_4})
  list(APPEND jars ${name}.jar)
  set(pinned_${name}.jar ${CMAKE_MATCH_5})
  if(NOT EXISTS ${folder}/${name}.jar)
    list(APPEND absent ${name}.jar)
    string(APPEND items "<artifactItem><groupId>${CMAKE_MATCH_1}</groupId><artifactId>${CMAKE_MATCH_2}</artifactId>"
           "<version>${CMAKE_MATCH_3}</version><classifier>${CMAKE_MATCH_4}</classifier></artifactItem>\n")
  endif()
endforeach()

# Maven follows the user's mirror, proxy and login. A jar gets its name only once it is whole.
if(absent)
  string(RANDOM draft)
  set(draft ${folder}/draft-${draft})
  file(WRITE ${draft}/pom.xml "<project><modelVersion>4.0.0</modelVersion><groupId>sparkonk8s</groupId>
    <artifactId>jars</artifactId><version>0</version><build><plugins><plugin>
    <artifactId>maven-dependency-plugin</artifactId><version>3.8.1</version>
    <configuration><artifactItems>${items}</artifactItems></configuration></plugin></plugins></build></project>")
  execute_process(COMMAND mvn --batch-mode --quiet dependency:copy -DoutputDirectory=${draft}
                  WORKING_DIRECTORY ${draft} RESULT_VARIABLE outcome)
  if(NOT outcome EQUAL 0)
    file(REMOVE_RECURSE ${draft})
    list(JOIN absent " " absent)
    message(FATAL_ERROR "mvn could not fetch these jars (${outcome}). Without Maven or a network, put them in "
                        "${folder}, or in a folder that SPARK_ON_K8S_BUILD_JARS names: ${absent}")
  endif()
  foreach(jar IN LISTS absent)
    file(RENAME ${draft}/${jar} ${folder}/${jar})
  endforeach()
  file(REMOVE_RECURSE ${draft})
endif()

foreach(jar IN LISTS jars)
  file(SHA256 ${folder}/${jar} digest)
  if(NOT digest STREQUAL pinned_${jar})
    message(FATAL_ERROR "${folder}/${jar} does not have the SHA-256 that jars.txt pins; delete it to fetch it again")
  endif()
endforeach()
list(TRANSFORM jars PREPEND ${folder}/)
list(JOIN jars ":" class_path)
file(WRITE ${OUTPUT} "${class_path}")
