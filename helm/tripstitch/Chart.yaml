apiVersion: v2
name: tripstitch
description: Works out which anonymous cookies belong to one traveller, from behaviour alone.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.27.0-0'
