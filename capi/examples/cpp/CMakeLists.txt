cmake_minimum_required(VERSION 3.21)
project(wall LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(shockfront 0.1 REQUIRED)
find_package(Threads REQUIRED)

# A game links one of the two.
foreach(kind shared static)
    add_executable(wall_${kind} wall.cpp)
    target_link_libraries(wall_${kind} PRIVATE shockfront::${kind} Threads::Threads)
endforeach()
