cmake_minimum_required(VERSION 3.21)
project(model C)

add_executable(model main.c diffuse.c)

find_package(stencilcc REQUIRED)
stencilcc_translate(model SOURCES diffuse.c)
