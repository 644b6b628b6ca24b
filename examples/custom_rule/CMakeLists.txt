cmake_minimum_required(VERSION 3.24)
project(custom_rule LANGUAGES CXX)

find_package(shapewright 0.1 REQUIRED)

add_executable(custom_rule custom_rule.cpp)
target_link_libraries(custom_rule PRIVATE shapewright::shapewright)
