---
apiVersion: v1
kind: Namespace
metadata:
  name: fixture-namespace
  labels:
    app.kubernetes.io/managed-by: spark-on-k8s
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: spark
  namespace: fixture-namespace
  labels:
    app.kubernetes.io/managed-by: spark-on-k8s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: spark-on-k8s-driver
  namespace: fixture-namespace
  labels:
    app.kubernetes.io/managed-by: spark-on-k8s
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - create
  - delete
  - deletecollection
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: spark-on-k8s-driver-ec50d6a1cb9b
  namespace: fixture-namespace
  labels:
    app.kubernetes.io/managed-by: spark-on-k8s
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: spark-on-k8s-driver
subjects:
- kind: ServiceAccount
  name: spark
  namespace: fixture-namespace
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: spark-on-k8s-user
  namespace: fixture-namespace
  labels:
    app.kubernetes.io/managed-by: spark-on-k8s
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - get
  - delete
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - create
  - get
  - delete
- apiGroups:
  - ""
  resources:
  - pods/portforward
  verbs:
  - get
  - create
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods/log
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - get
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - resourcequotas
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: spark-on-k8s-user-1f7dbf8692bf
  namespace: fixture-namespace
  labels:
    app.kubernetes.io/managed-by: spark-on-k8s
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: spark-on-k8s-user
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: user
