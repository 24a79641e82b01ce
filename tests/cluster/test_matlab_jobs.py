"""A worker meets MATLAB files that crash their decoder or name a file outside its roots."""

import h5py
import scipy.io

from tests.readers.test_matlab import PATH, crashing_file, external_storage
from tests.readers.writers import hdf5_mat


def test_only_the_bad_files_of_a_batch_fail(client, readable, tmp_path):
    paths = [readable / f"{name}.mat" for name in ("crashing", "external", "sound")]
    paths[0].write_bytes(crashing_file())
    hdf5_mat(paths[1])
    with h5py.File(paths[1], "r+") as file:
        external_storage(file, tmp_path / "outside")
    scipy.io.savemat(paths[2], {"A": PATH})
    crashing, external, sound = client.batch([path.as_uri() for path in paths]).result(60)
    assert "the MATLAB file is damaged" in crashing.error
    assert "keeps a variable in another file" in external.error
    assert sound.signature.n_edges == 2
