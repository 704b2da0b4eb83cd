apiVersion: v2
name: freshet
description: Keeps SQL views in stock PostgreSQL up to date over tables of the same database, of another one, or in Kafka.
type: application
version: 0.3.0
appVersion: "0.3.0"
kubeVersion: ">=1.27.0-0"
