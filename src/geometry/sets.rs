//! Disjoint sets of ids.

pub(crate) struct Sets(Vec<usize>);

impl Sets {
    /// Each id below `count` alone.
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The lowest id in the set of `id`.
    pub fn root(&mut self, mut id: usize) -> usize {
        while self.0[id] != id {
            self.0[id] = self.0[self.0[id]];
            id = self.0[id];
        }
        id
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }

    #[cfg(feature = "author")]
    pub fn are_joined(&mut self, a: usize, b: usize) -> bool {
        self.root(a) == self.root(b)
    }

    /// Each set ascending, in the order of their lowest ids.
    #[cfg(feature = "author")]
    pub fn lists(&mut self) -> Vec<Vec<usize>> {
        let (mut lists, mut list_of) = (Vec::<Vec<usize>>::new(), vec![0; self.0.len()]);
        for id in 0..self.0.len() {
            let root = self.root(id);
            if root == id {
                list_of[id] = lists.len();
                lists.push(Vec::new());
            }
            lists[list_of[root]].push(id);
        }
        lists
    }
}
