[package]
name = "roster"
version = "0.0.0"
description = "Roster's installation, and checked schemas for its Users and Groups"
